# For `make nest`. NEST has no wheel for this Python, so it is compiled, as briefly as can be.
set(with-models aeif_cond_exp iaf_psc_delta noise_generator spike_recorder static_synapse
    step_current_generator tsodyks_synapse CACHE STRING "Those that the nest engine uses")
set(with-ltdl OFF CACHE STRING "It loads no modules")

# Its sources share most of their headers, so they compile far sooner joined. Those that include a
# header with no guard cannot be.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 40)
cmake_language(DEFER CALL set_target_properties models PROPERTIES UNITY_BUILD OFF)
cmake_language(DEFER CALL set_source_files_properties nestkernel/event.cpp nestkernel/node_manager.cpp
    TARGET_DIRECTORY nestkernel PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
