# FastJet and its contribs, used as any analysis would: the oracle of tests and benchmarks.
find_library(FASTJET_CONTRIB_LIBRARY fastjetcontribfragile HINTS ${FASTJET_LIBRARY}/.. REQUIRED)
pybind11_add_module(fastjet_reference NO_EXTRAS fastjet_reference.cpp)
target_compile_features(fastjet_reference PRIVATE cxx_std_20)
target_include_directories(fastjet_reference SYSTEM PRIVATE ${FASTJET_INCLUDE_DIR})
target_link_libraries(fastjet_reference PRIVATE ${FASTJET_CONTRIB_LIBRARY} ${FASTJET_TOOLS_LIBRARY}
                                                ${FASTJET_LIBRARY})
target_link_options(fastjet_reference PRIVATE LINKER:--disable-new-dtags)
set_target_properties(fastjet_reference PROPERTIES INSTALL_RPATH "$ORIGIN/fastjet/lib64")
install(TARGETS fastjet_reference DESTINATION .)
