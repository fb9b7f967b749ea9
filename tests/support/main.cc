#define CATCH_CONFIG_RUNNER
#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "facelab/parallel.h"

int main(int argc, char** argv) {
  facelab::set_thread_count(2);
  return Catch::Session().run(argc, argv);
}
