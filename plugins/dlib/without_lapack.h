#pragma once

// dlib and Armadillo declare LAPACK's functions with conflicting types, which Clang rejects. The
// dlib matrices used here are too small to benefit from LAPACK. Include this before any dlib
// header.

#include <dlib/algs.h>
#include <dlib/test_for_odr_violations.h>

#undef DLIB_USE_LAPACK
#undef DLIB_USE_BLAS
