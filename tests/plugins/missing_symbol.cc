#include <facelab/plugin.h>

facelab::Plugin undefined_function();

FACELAB_PLUGIN() { return undefined_function(); }
