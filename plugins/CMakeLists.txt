# Each file or folder here is one plugin, named as it is, with - for _.
function(add_bundled_plugins kind folder)
  file(GLOB places CONFIGURE_DEPENDS ${folder}/*)
  foreach(place ${places})
    file(GLOB source CONFIGURE_DEPENDS ${place}/*.cc)
    if(NOT source)
      set(source ${place})
    endif()
    get_filename_component(stem ${place} NAME_WE)
    string(REPLACE "_" "-" name ${stem})
    set(target ${kind}_${stem})
    facelab_add_plugin(${target} ${source})
    target_precompile_headers(${target} REUSE_FROM plugin_headers)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} INSTALL_RPATH "$ORIGIN/../.."
      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/plugins/${kind})
    install(TARGETS ${target} DESTINATION lib/facelab/plugins/${kind})
  endforeach()
endfunction()

# Only there to compile the SDK's headers once.
file(CONFIGURE OUTPUT plugin_headers.cc CONTENT "")
facelab_add_plugin(plugin_headers ${CMAKE_CURRENT_BINARY_DIR}/plugin_headers.cc)
target_precompile_headers(plugin_headers PRIVATE <facelab/plugin.h>)
set_target_properties(plugin_headers PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_bundled_plugins(method methods)
add_bundled_plugins(classifier classifiers)
add_bundled_plugins(noise noise)
add_bundled_plugins(preprocessor preprocessors)
add_bundled_plugins(reader readers)

target_link_libraries(classifier_svm PRIVATE libsvm)
target_link_libraries(noise_jpeg PRIVATE PkgConfig::libjpeg)
target_link_libraries(reader_mat PRIVATE PkgConfig::matio PkgConfig::zlib)
