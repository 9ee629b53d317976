# The stand-alone shared library, found by `find_package(jetsmith)` once installed.
include(GNUInstallDirs)

add_library(jetsmith SHARED ${JETSMITH_OBJECTS})
add_library(jetsmith::jetsmith ALIAS jetsmith)
target_link_libraries(jetsmith PRIVATE jetsmith_settings)
target_compile_features(jetsmith PUBLIC cxx_std_20)
target_include_directories(jetsmith PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(jetsmith PROPERTIES LINKER_LANGUAGE CXX INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS jetsmith EXPORT jetsmith INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT jetsmith FILE jetsmithConfig.cmake NAMESPACE jetsmith::
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/jetsmith)
