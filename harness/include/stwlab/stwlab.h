// The whole public API. docs/api.md describes it.
#pragma once

#include <stwlab/chan.h>
#include <stwlab/gc.h>
#include <stwlab/goroutine.h>
#include <stwlab/net.h>
#include <stwlab/plain_thread.h>
#include <stwlab/records.h>
#include <stwlab/run.h>
#include <stwlab/sync.h>
#include <stwlab/workload.h>
