#include <facelab/plugin.h>

extern "C" __attribute__((visibility("default")))
const facelab::PluginDescriptor facelab_plugin = {facelab::kAbi + 1, 0, 0, 0, nullptr};
