#include "runtime/base/settings.h"

constinit stw::rt::Settings stw::rt::settings;
