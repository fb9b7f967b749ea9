# Each directory under src is one layer, and may include only the layers that it lists here.
# docs/architecture.md describes them.
include(${PROJECT_SOURCE_DIR}/cmake/layers.cmake)

# The SDK's headers, precompiled once for the SDK, the host and the bundled plugins.
file(CONFIGURE OUTPUT pch.cc CONTENT "")
add_library(facelab_pch OBJECT ${CMAKE_CURRENT_BINARY_DIR}/pch.cc)
target_include_directories(facelab_pch PRIVATE include)
target_link_libraries(facelab_pch PRIVATE facelab::settings)
target_precompile_headers(facelab_pch PRIVATE <facelab/plugin.h>)

# The SDK: one shared library for the host and all plugins.
add_layer(sdk EXCLUDE modules)
target_link_libraries(facelab_sdk_objects PRIVATE facelab::settings Boost::filesystem libcsv
  PkgConfig::libutf8proc PkgConfig::libxxhash PkgConfig::zlib Random123 Threads::Threads
  ${CMAKE_DL_LIBS})
target_compile_options(facelab_sdk_objects PRIVATE
  -fno-semantic-interposition -fvisibility-inlines-hidden)
add_library(facelab_sdk SHARED)
target_include_directories(facelab_sdk PUBLIC include)
target_link_libraries(facelab_sdk PUBLIC facelab::settings PRIVATE facelab_sdk_objects)
add_library(facelab::sdk ALIAS facelab_sdk)
install(TARGETS facelab_sdk DESTINATION lib/facelab)

# The host: everything but main(), so that the tests can link it.
add_layer(common DEPENDS sdk)
add_layer(measures DEPENDS common)
add_layer(experiment DEPENDS measures)
add_layer(data DEPENDS experiment)
add_layer(pipeline DEPENDS data)
add_layer(plan DEPENDS pipeline)
add_layer(execution DEPENDS plan)
add_layer(report DEPENDS measures)
add_layer(app DEPENDS execution report EXCLUDE cli/main.cc)

add_engine_key(engine_key.cc LAYER execution)
add_library(facelab_host STATIC engine_key.cc)
target_include_directories(facelab_host PUBLIC src)
target_link_libraries(facelab_host PUBLIC facelab::sdk)
foreach(layer common measures experiment data pipeline plan execution report app)
  set(target facelab_${layer}_objects)
  target_link_libraries(${target} PUBLIC
    facelab::sdk Boost::filesystem Boost::program_options nlohmann_json::nlohmann_json
    PkgConfig::libpng PkgConfig::libxxhash PkgConfig::sqlite3 PkgConfig::yaml-cpp Threads::Threads
    ${CMAKE_DL_LIBS})
  target_compile_definitions(${target} PUBLIC FACELAB_VERSION="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE -fvisibility=hidden -fvisibility-inlines-hidden)
  target_link_libraries(facelab_host PUBLIC ${target})
endforeach()

foreach(layer sdk common data pipeline plan execution)
  target_precompile_headers(facelab_${layer}_objects REUSE_FROM facelab_pch)
endforeach()

# These take a small part of a run, and compile twice as fast at -Og.
foreach(layer experiment report app)
  target_compile_options(facelab_${layer}_objects PRIVATE -Og)
endforeach()

add_executable(facelab src/app/cli/main.cc)
target_link_libraries(facelab PRIVATE facelab_host)
set_target_properties(facelab PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/facelab")
install(TARGETS facelab DESTINATION bin)

# A module wraps a large library, which is then loaded only when a run needs it.
function(add_module name library)
  add_library(${name} MODULE src/sdk/modules/${name}.cc ${ARGN})
  target_include_directories(${name} PRIVATE src)
  target_link_libraries(${name} PRIVATE facelab::sdk ${library})
  target_precompile_headers(${name} REUSE_FROM facelab_pch)
  target_link_options(${name} PRIVATE LINKER:-z,nodelete)
  set_target_properties(${name} PROPERTIES PREFIX "" INSTALL_RPATH "$ORIGIN/.."
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/modules)
  install(TARGETS ${name} DESTINATION lib/facelab/modules)
endfunction()

add_module(archives PkgConfig::libarchive)
add_module(downloads PkgConfig::libcurl)
add_module(images "PkgConfig::GraphicsMagick;PkgConfig::libjpeg" src/sdk/modules/image_details.cc)
