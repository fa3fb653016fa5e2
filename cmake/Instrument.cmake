# How checked code is compiled and linked. The flags are written once, here, and reach three users:
# a target such as stwlab::entry for each instrumentation, the installed package, and the files
# in lib/stwlab/flags with which the stwlab command compiles a user's files.

set(STWLAB_INSTRUMENTATIONS entry loop page hotspot patch)
set(STWLAB_DEFAULT_POLL_SPACING 250)

include("${CMAKE_CURRENT_LIST_DIR}/Wrapped.cmake")
# What checked code allocates is a root. See runtime/roots/allocators.cc and runtime/roots/overwrite.cc.
list(APPEND wrapped
  malloc calloc realloc reallocarray aligned_alloc memalign posix_memalign qsort qsort_r
  __cxa_allocate_exception _ZNSt3pmr19new_delete_resourceEv)
foreach(operator_new _Znwm _Znam)
  list(APPEND wrapped ${operator_new} ${operator_new}RKSt9nothrow_t ${operator_new}St11align_val_t
    ${operator_new}St11align_val_tRKSt9nothrow_t)
endforeach()
list(TRANSFORM wrapped PREPEND "-Wl,--wrap=")
set(module_link_flags -Wl,-z,now -Wl,-z,nodelete "-Wl,--version-script=@PREFIX@/lib/stwlab/module.map")
set(link_flags ${module_link_flags} ${wrapped})

set(check_flags "-fplugin=@PREFIX@/lib/stwlab/stwcheck.so" -fno-lto -fasynchronous-unwind-tables -g)
set(common_compile_flags ${check_flags}
  --include=stwlab/instrumented.h
  -fPIC
  -fno-semantic-interposition  # Or -fPIC would keep ordinary functions from being inlined.
  -fstack-clash-protection)

# A program is built as its authors build it, with as little added as will do.
set(program_compile_flags ${check_flags} -fplugin-arg-stwcheck-program -DSTWLAB_PROGRAM
  "--include=@PREFIX@/include/stwlab/instrumented.h")
# The libraries come ahead of libc, some of whose functions they replace. Each word is marked as the
# linker's, so that the compiler ignores it in silence when it does not link.
set(program_link_flags
  --push-state --no-as-needed "@PREFIX@/lib/libstwlab-program.so" "@PREFIX@/lib/libstwlab.so" --pop-state
  "-rpath=@PREFIX@/lib" -znow -znodelete --wrap=pthread_sigmask --wrap=sigprocmask --wrap=vfork)
list(TRANSFORM program_link_flags PREPEND "-Xlinker;")

# GCC takes a plug-in's arguments only after the plug-in, so a target sets them as properties.
set(spacing "$<TARGET_PROPERTY:STWLAB_POLL_SPACING>")
set(property_flags
  "$<$<NOT:$<STREQUAL:${spacing},>>:-fplugin-arg-stwcheck-spacing=${spacing}>"
  "$<$<BOOL:$<TARGET_PROPERTY:STWLAB_ALLOW_THREAD_LOCAL>>:-fplugin-arg-stwcheck-allow-thread-local>"
  "$<$<BOOL:$<TARGET_PROPERTY:STWLAB_NO_HEAP_ELSEWHERE>>:-fplugin-arg-stwcheck-no-heap-elsewhere>")
set(is_checked
  "$<OR:$<COMPILE_LANGUAGE:CXX>,$<AND:$<COMPILE_LANGUAGE:C>,$<BOOL:$<TARGET_PROPERTY:STWLAB_CHECK_C>>>>")

set(flags_dir "${STWLAB_SUPPORT_DIR}/flags")
function(stwlab_write_flags name)
  list(JOIN ARGN "\n" lines)
  file(GENERATE OUTPUT "${flags_dir}/${name}" CONTENT "${lines}\n")
endfunction()

# Points a list of flags at the build tree or at the installed prefix, whichever is in use.
function(stwlab_locate_flags result)
  string(REPLACE "@PREFIX@" "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>>"
    flags "${ARGN}")
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# Copies a file into the build tree's prefix, and adds the copy to the list named `staged`.
function(stwlab_stage source destination staged)
  add_custom_command(OUTPUT "${destination}" DEPENDS "${source}" COMMENT "" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E copy "${source}" "${destination}")
  set(${staged} ${${staged}} "${destination}" PARENT_SCOPE)
endfunction()

set(toolchain_files)
stwlab_stage("${PROJECT_SOURCE_DIR}/cmake/module.map" "${STWLAB_SUPPORT_DIR}/module.map" toolchain_files)
foreach(directory IN LISTS STWLAB_INCLUDE_DIRS)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${directory}" "${directory}/*.h")
  foreach(header IN LISTS headers)
    stwlab_stage("${directory}/${header}" "${PROJECT_BINARY_DIR}/include/${header}" toolchain_files)
  endforeach()
endforeach()
# The command compiles a built-in workload itself if it has not been built, or for other flags.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  "${PROJECT_SOURCE_DIR}/workloads/*.h" "${PROJECT_SOURCE_DIR}/workloads/*.cc")
foreach(source IN LISTS sources)
  stwlab_stage("${PROJECT_SOURCE_DIR}/${source}" "${STWLAB_SUPPORT_DIR}/src/${source}" toolchain_files)
endforeach()

# An empty header that every checked file includes, so that a new plug-in recompiles them all.
set(plugin_stamp "${PROJECT_BINARY_DIR}/plugin_stamp.h")
add_custom_command(OUTPUT "${plugin_stamp}" DEPENDS stwlab_plugin COMMENT "" VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E touch "${plugin_stamp}")

# All that compiling a workload needs, but for the library.
add_custom_target(stwlab_toolchain ALL DEPENDS ${toolchain_files} "${plugin_stamp}")

stwlab_write_flags(compiler "${STWLAB_COMPILER}")
string(REGEX REPLACE "g[+][+]([^/]*)$" "gcc\\1" c_compiler "${STWLAB_COMPILER}")
string(REGEX REPLACE "c[+][+]([^/]*)$" "cc\\1" c_compiler "${c_compiler}")
stwlab_write_flags(c-compiler "${c_compiler}")
stwlab_write_flags(link-program ${program_link_flags} ${STWLAB_SANITIZER_FLAGS})
stwlab_write_flags(spacing ${STWLAB_DEFAULT_POLL_SPACING})
# As a plain flag, the dialect would reach a workload's C files too, and GCC would complain.
stwlab_write_flags(dialect.specs "*cc1plus:" "+ %{!std=*:-std=gnu++20}" "")
set(command_compile_flags "-specs=@PREFIX@/lib/stwlab/flags/dialect.specs" -O2 "-I@PREFIX@/include"
  ${STWLAB_SANITIZER_FLAGS})
set(command_link_flags -shared -Wl,-z,defs "@PREFIX@/lib/libstwlab.so" ${STWLAB_SANITIZER_FLAGS})
stwlab_write_flags(link ${link_flags} ${command_link_flags})
# A user's policy or collector is part of the runtime, and so is compiled like it: without checks.
stwlab_write_flags(unchecked ${command_compile_flags} -g -fPIC -fno-semantic-interposition -fno-plt)
stwlab_write_flags(link-unchecked ${module_link_flags} ${command_link_flags})

add_library(stwlab_link_rules INTERFACE)
stwlab_locate_flags(link_flags ${link_flags})
target_link_options(stwlab_link_rules INTERFACE ${link_flags})

foreach(name IN LISTS STWLAB_INSTRUMENTATIONS)
  set(own_flags -fplugin-arg-stwcheck-instrumentation=${name})
  if(name STREQUAL "patch")
    list(APPEND own_flags -mno-red-zone)  # A patched site is a call, wherever it is.
  endif()
  set(flags ${common_compile_flags} ${own_flags})
  set(definitions "STWLAB_INSTRUMENTATION=\"${name}\"")
  string(TOUPPER "STWLAB_${name}_POLLS" kind_of_poll)
  list(APPEND definitions ${kind_of_poll})

  list(TRANSFORM definitions PREPEND -D OUTPUT_VARIABLE definition_flags)
  stwlab_write_flags(${name} ${command_compile_flags} ${flags} ${definition_flags})
  stwlab_write_flags(program-${name} ${program_compile_flags} ${own_flags} ${definition_flags})

  # The checks without the runtime, for the plug-in's own tests and benchmarks.
  add_library(stwlab_${name}_checks INTERFACE)
  add_dependencies(stwlab_${name}_checks stwlab_toolchain)
  stwlab_locate_flags(flags ${flags} ${property_flags} "$<BUILD_INTERFACE:--include=${plugin_stamp}>")
  target_compile_options(stwlab_${name}_checks INTERFACE "$<${is_checked}:${flags}>")
  target_compile_definitions(stwlab_${name}_checks INTERFACE ${definitions})

  add_library(stwlab_${name} INTERFACE)
  add_library(stwlab::${name} ALIAS stwlab_${name})
  target_link_libraries(stwlab_${name} INTERFACE stwlab_${name}_checks stwlab_link_rules stwlab_core)
endforeach()
add_library(stwlab::stwlab ALIAS stwlab_entry)

# Builds lib/stwlab/workloads/INSTRUMENTATION/NAME.so, as the targets workload_NAME_entry and so
# on. The target workload_NAME builds them all, and stwlab_workloads every workload.
add_custom_target(stwlab_workloads)
# Sanitized code is slow to compile, so such a build leaves the other variants to the command.
set(STWLAB_WORKLOAD_BUILDS ${STWLAB_INSTRUMENTATIONS})
if(STWLAB_SANITIZE)
  set(STWLAB_WORKLOAD_BUILDS entry patch)
endif()
function(stwlab_add_workload name source)
  # ccache's base_dir shows the compiler this path instead of the absolute one.
  file(RELATIVE_PATH relative_root "${CMAKE_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/")
  add_custom_target(workload_${name} ALL)
  add_dependencies(stwlab_workloads workload_${name})
  foreach(instrumentation IN LISTS STWLAB_WORKLOAD_BUILDS)
    set(module workload_${name}_${instrumentation})
    add_library(${module} MODULE "${source}")
    set_target_properties(${module} PROPERTIES
      PREFIX ""
      OUTPUT_NAME ${name}
      STWLAB_NO_HEAP_ELSEWHERE ON
      SKIP_BUILD_RPATH ON  # The runner has loaded libstwlab.so already.
      LIBRARY_OUTPUT_DIRECTORY "${STWLAB_SUPPORT_DIR}/workloads/${instrumentation}")
    target_link_libraries(${module} PRIVATE stwlab_strict stwlab::${instrumentation})
    # What is inlined decides where the checks are, so the build type must not change it.
    target_compile_options(${module} PRIVATE -O2 "-ffile-prefix-map=${relative_root}="
      "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=" "-ffile-prefix-map=${PROJECT_BINARY_DIR}=.")
    add_dependencies(workload_${name} ${module})
  endforeach()
endfunction()
