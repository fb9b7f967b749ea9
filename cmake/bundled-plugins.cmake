# Everything that the host loads at run time.
add_custom_target(facelab_plugins DEPENDS archives downloads images)

# add_bundled_plugin(<kind> <stem> <source>...)
#
# Builds and installs one plugin as the target <kind>_<stem>. Its name is <stem>, with - for _,
# except for a measure, whose name is also that of CSV columns.
function(add_bundled_plugin kind stem)
  set(name ${stem})
  if(NOT kind STREQUAL measure)
    string(REPLACE "_" "-" name ${stem})
  endif()
  set(target ${kind}_${stem})
  facelab_add_plugin(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} INSTALL_RPATH "$ORIGIN/../.."
    LINKER_LANGUAGE CXX UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/plugins/${kind})
  if(NOT ARGN MATCHES "TARGET_OBJECTS")
    target_precompile_headers(${target} REUSE_FROM facelab_pch)
  endif()
  add_dependencies(facelab_plugins ${target})
  install(TARGETS ${target} DESTINATION lib/facelab/plugins/${kind})
endfunction()

# add_bundled_plugins(<kind> <directory> [SEPARATE <stem>...])
#
# Builds each file and each subdirectory of <directory> as one plugin.
#
# Most of the time to compile a small plugin goes to templates that all of them use. So the
# single-file plugins are one translation unit, each in a namespace of its own, and each library
# keeps only what its own descriptor reaches. A plugin that links another library must be SEPARATE.
function(add_bundled_plugins kind directory)
  cmake_parse_arguments(ARG "" "" "SEPARATE" ${ARGN})
  set(objects ${kind}_objects)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin-exports.map)
  set(headers "#include <facelab/plugin.h>")
  file(GLOB paths CONFIGURE_DEPENDS ${directory}/*)
  foreach(path ${paths})
    get_filename_component(stem ${path} NAME_WE)
    if(IS_DIRECTORY ${path} OR stem IN_LIST ARG_SEPARATE)
      file(GLOB sources CONFIGURE_DEPENDS ${path}/*.cc ${directory}/${stem}.cc)
      add_bundled_plugin(${kind} ${stem} ${sources})
      continue()
    endif()

    # A header cannot be included for the first time inside a namespace.
    file(STRINGS ${path} includes REGEX "^#include <")
    list(APPEND headers ${includes})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    string(APPEND plugins "#define facelab_plugin facelab_plugin_${stem}\n"
      "namespace plugin_${stem} {\n#include \"${path}\"\n}\n#undef facelab_plugin\n")

    add_bundled_plugin(${kind} ${stem} $<TARGET_OBJECTS:${objects}>)
    target_link_options(${kind}_${stem} PRIVATE LINKER:--gc-sections
      LINKER:--defsym=facelab_plugin=facelab_plugin_${stem} LINKER:--version-script=${exports})
  endforeach()

  list(REMOVE_DUPLICATES headers)
  list(JOIN headers "\n" headers)
  file(CONFIGURE OUTPUT ${objects}.cc CONTENT "${headers}\n${plugins}" @ONLY)
  add_library(${objects} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${objects}.cc)
  target_link_libraries(${objects} PRIVATE facelab::sdk)
  target_compile_options(${objects} PRIVATE
    -ffunction-sections -fdata-sections -fvisibility=hidden -fvisibility-inlines-hidden)
  target_precompile_headers(${objects} REUSE_FROM facelab_pch)
endfunction()

# add_plugin_library(<name>)
#
# Builds libraries/<name>, the code that several plugins share, as the static library <name>.
function(add_plugin_library name)
  file(GLOB sources CONFIGURE_DEPENDS libraries/${name}/*.cc)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC libraries)
  target_link_libraries(${name} PUBLIC facelab::sdk)
  target_precompile_headers(${name} REUSE_FROM facelab_pch)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# add_absent_plugin(<kind> <name> <instructions>)
#
# For an optional plugin that is not built, installs a file that tells the user how to get it.
function(add_absent_plugin kind name instructions)
  set(path ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/plugins/${kind}/${name})
  file(REMOVE ${path}.so)
  file(CONFIGURE OUTPUT ${path}.absent CONTENT "${name} is an optional plugin. ${instructions}\n")
  install(FILES ${path}.absent DESTINATION lib/facelab/plugins/${kind})
endfunction()
