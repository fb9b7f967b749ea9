#include "facelab/plugin.h"

namespace facelab {

bool always(const Settings& /*settings*/) { return true; }
bool never(const Settings& /*settings*/) { return false; }

}  // namespace facelab
