# Puts the examples under our warnings and linter. .ci/check-packaging runs them as a user would.
add_library(examples OBJECT embedding/main.cc workload/primes.cc policy/patient.cc policy/learning.cc)
target_link_libraries(examples PRIVATE stwlab::stwlab stwlab_strict)
