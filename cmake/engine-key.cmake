# cmake -D OUTPUT=<source> -D OBJECTS=<list> -P engine-key.cmake
#
# Writes OUTPUT, which defines engine_key() as a hash of the OBJECTS and lists them in comments.
foreach(object ${OBJECTS})
  file(SHA256 "${object}" hash)
  list(APPEND hashes ${hash})
  string(APPEND comments "// ${object}\n")
endforeach()
list(SORT hashes)
string(SHA256 hash "${hashes}")
file(WRITE ${OUTPUT} "${comments}#include \"common/support/key.h\"
namespace facelab {
Key engine_key() { return Key().with(\"${hash}\"); }
}
")
