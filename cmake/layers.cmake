# add_layer(<name> [DEPENDS <layer>...] [EXCLUDE <path>...])
#
# Compiles src/<name>, except the EXCLUDE paths in it, into the object library
# facelab_<name>_objects. The build fails if one of its files includes a header of a layer that is
# not among its direct or transitive DEPENDS.
function(add_layer name)
  cmake_parse_arguments(ARG "" "" "DEPENDS;EXCLUDE" ${ARGN})
  set(directory ${CMAKE_CURRENT_SOURCE_DIR}/src/${name})
  set(target facelab_${name}_objects)

  set(visible_layers ${name})
  foreach(dependency ${ARG_DEPENDS})
    get_target_property(inherited facelab_${dependency}_objects VISIBLE_LAYERS)
    list(APPEND visible_layers ${inherited})
  endforeach()
  list(REMOVE_DUPLICATES visible_layers)

  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${directory}/*.cc ${directory}/*.h)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check-layer.cmake)
  add_custom_command(OUTPUT ${name}.checked VERBATIM DEPENDS ${files} ${script}
    COMMAND ${CMAKE_COMMAND} -D DIRECTORY=${directory} -D "VISIBLE_LAYERS=${visible_layers}"
      -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch ${name}.checked)

  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${directory}/*.cc)
  foreach(path ${ARG_EXCLUDE})
    list(FILTER sources EXCLUDE REGEX "^src/${name}/${path}")
  endforeach()
  add_library(${target} OBJECT ${sources} ${name}.checked)
  target_include_directories(${target} PUBLIC include PRIVATE src)

  # The files of a layer instantiate the same templates, so they are one translation unit.
  set_target_properties(${target} PROPERTIES VISIBLE_LAYERS "${visible_layers}"
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# add_engine_key(<source> LAYER <name>)
#
# Generates <source>, which defines engine_key() as a hash of the object code of the layer and of
# every layer that it can include.
function(add_engine_key source)
  cmake_parse_arguments(ARG "" "LAYER" "" ${ARGN})
  get_target_property(layers facelab_${ARG_LAYER}_objects VISIBLE_LAYERS)
  list(TRANSFORM layers REPLACE "^.+$" "facelab_\\0_objects" OUTPUT_VARIABLE targets)
  list(TRANSFORM targets REPLACE "^.+$" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/engine-key.cmake)
  add_custom_command(OUTPUT ${source} VERBATIM DEPENDS ${targets} ${objects} ${script}
    COMMAND ${CMAKE_COMMAND} -D OUTPUT=${source} -D "OBJECTS=${objects}" -P ${script})
endfunction()
