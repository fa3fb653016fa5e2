# Ways to compile sooner, chiefly for a sanitized build, where a file takes nearly three times as long.

set(sanitized OFF)
if(STWLAB_SANITIZE AND PROJECT_IS_TOP_LEVEL)
  set(sanitized ON)
  # The workloads keep their own -O2, because what is inlined decides where the checks are.
  set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O1 -g1 -fno-var-tracking -DNDEBUG")
endif()
option(STWLAB_PRECOMPILE "Precompile common headers" ${sanitized})

# Checked code gets none, because the plug-in has to see each function being parsed.
function(stwlab_precompile_headers)
  foreach(target stwlab_core stwlab_lab lab_tests)
    if(TARGET ${target})
      # A file with options of its own just reads the headers as usual.
      set_target_properties(${target} PROPERTIES PCH_WARN_INVALID OFF)
      target_precompile_headers(${target} PRIVATE
        "$<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/cmake/precompiled.h>")
    endif()
  endforeach()
  if(TARGET lab_tests)
    target_precompile_headers(lab_tests PRIVATE <gtest/gtest.h>)
  endif()
endfunction()
if(STWLAB_PRECOMPILE)
  cmake_language(DEFER CALL stwlab_precompile_headers)
endif()
