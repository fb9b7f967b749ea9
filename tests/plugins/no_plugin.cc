extern "C" __attribute__((visibility("default"))) int unrelated_symbol() { return 1; }
