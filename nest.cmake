# For `make nest`. NEST has no wheel for this Python, so it is compiled, as briefly as can be.
set(with-models aeif_cond_exp iaf_psc_delta noise_generator spike_recorder static_synapse
    step_current_generator tsodyks_synapse CACHE STRING "Those that the nest engine uses")
set(with-ltdl OFF CACHE STRING "It loads no modules")

# Its sources share most of their headers, so they compile far sooner joined. For that, the headers
# that have no guard need one.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 40)
file(GLOB headers ${CMAKE_SOURCE_DIR}/nestkernel/*_impl.h)
foreach(header ${headers})
  file(STRINGS ${header} guard REGEX "^#ifndef .*_H|^#pragma once")
  if(NOT guard)
    file(APPEND ${header} "#pragma once\n")
  endif()
endforeach()

# Its own C++ tests are never run here, and no option leaves them out.
file(WRITE ${CMAKE_SOURCE_DIR}/testsuite/cpptests/CMakeLists.txt "")
# These serve only models that are left out.
cmake_language(DEFER CALL set_source_files_properties
    models/cm_compartmentcurrents.cpp models/cm_tree.cpp models/weight_optimizer.cpp
    TARGET_DIRECTORY models PROPERTIES HEADER_FILE_ONLY ON)
# No simulated step runs in the bindings to Python.
cmake_language(DEFER CALL target_compile_options nestkernel_api PRIVATE -O1)
