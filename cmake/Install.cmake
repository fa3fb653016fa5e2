# The installed prefix has the layout of the build tree, and can be moved. The command and its
# runner install themselves.

include(CMakePackageConfigHelpers)

set(exported core link_rules ${STWLAB_INSTRUMENTATIONS})
list(TRANSFORM STWLAB_INSTRUMENTATIONS APPEND _checks OUTPUT_VARIABLE checks)
foreach(name IN LISTS exported checks)
  set_target_properties(stwlab_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS stwlab_${name} EXPORT stwlab-targets LIBRARY DESTINATION lib INCLUDES DESTINATION include)
endforeach()

install(DIRECTORY "${PROJECT_BINARY_DIR}/include/stwlab" DESTINATION include)
install(DIRECTORY "${STWLAB_SUPPORT_DIR}" DESTINATION lib PATTERN runner EXCLUDE)
install(DIRECTORY docs examples DESTINATION share/doc/stwlab)
install(FILES LICENSE DESTINATION share/doc/stwlab RENAME copyright)

configure_file(cmake/stwlab-config.cmake.in package/stwlab-config.cmake @ONLY)
write_basic_package_version_file(package/stwlab-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION lib/cmake/stwlab)
install(EXPORT stwlab-targets NAMESPACE stwlab:: DESTINATION lib/cmake/stwlab)

# Nothing is stripped: a holdout's line comes from the workload's debug information.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The stwlab authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++-${STWLAB_GCC_MAJOR}, gnuplot-nox | gnuplot, fonts-liberation")
include(CPack)
