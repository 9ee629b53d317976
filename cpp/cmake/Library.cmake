# The shared library, found by `find_package(jetsmith)` once installed. Inside another project it is
# built and installed only on request: the target `jetsmith`, and the component `library`.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(NOT PROJECT_IS_TOP_LEVEL)
  set(on_request EXCLUDE_FROM_ALL)
endif()

add_library(jetsmith SHARED ${on_request} ${JETSMITH_OBJECTS})
add_library(jetsmith::jetsmith ALIAS jetsmith)
target_link_libraries(jetsmith PRIVATE jetsmith_settings)
target_compile_features(jetsmith PUBLIC cxx_std_20)
target_include_directories(jetsmith PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
cmake_path(GET FASTJET_LIBRARY PARENT_PATH fastjet_folder)
set_target_properties(jetsmith PROPERTIES LINKER_LANGUAGE CXX INSTALL_RPATH ${fastjet_folder})

set(component COMPONENT library ${on_request})
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/jetsmith)
write_basic_package_version_file(jetsmithConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS jetsmith EXPORT jetsmith LIBRARY ${component}
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE ${component})
install(EXPORT jetsmith FILE jetsmithConfig.cmake NAMESPACE jetsmith::
        DESTINATION ${package_folder} ${component})
install(FILES ${PROJECT_BINARY_DIR}/jetsmithConfigVersion.cmake
        DESTINATION ${package_folder} ${component})
