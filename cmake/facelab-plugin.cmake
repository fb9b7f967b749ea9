# facelab_add_plugin(<target> <source>...) builds <target>.so, for use with --plugin-dir.
function(facelab_add_plugin target)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE facelab::sdk)
  set_target_properties(${target} PROPERTIES
    PREFIX "" DEFINE_SYMBOL "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()
