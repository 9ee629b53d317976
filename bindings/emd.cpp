#include "arrays.hpp"

void bind_emd(py::module_) {}
