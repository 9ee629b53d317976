"""`python -m jetsmith.cli` is the `jetsmith` program."""

from jetsmith.cli import main

if __name__ == "__main__":
    main()
