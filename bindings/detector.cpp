#include "arrays.hpp"

void bind_detector(py::module_) {}
