stwlab_add_runtime_test(scheduler_test INSTRUMENTATIONS entry
  SOURCES scheduler_test.cc channel_test.cc sync_test.cc net_test.cc failure_test.cc)
stwlab_add_runtime_test(preemption_test
  SOURCES preemption_test.cc ordinary_code_test.cc instrument_test.cc)
stwlab_add_runtime_test(torture_test SOURCES torture_test.cc)
