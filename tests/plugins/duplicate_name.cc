#include <facelab/discriminant.h>
#include <facelab/plugin.h>

FACELAB_PLUGIN() {
  return {.name = "lda", .role = facelab::Method{.fit = facelab::fit_in_null_space}};
}
