#pragma once

// The functions that the modules export. See load_module_function(). They throw InputError.

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "facelab/image.h"
#include "sdk/io/installation.h"

extern "C" {

/// Decodes the file contents `bytes` into `image`. `format` is PNG, JPEG, GIF, BMP or
/// TIFF.
void facelab_decode_image(std::string_view bytes, const char* format, facelab::ColorMode mode,
                          facelab::Image& image);

/// Adds every regular file of the zip or tar archive `path` to `files`, which maps relative paths
/// to contents.
void facelab_extract_archive(const std::string& path, std::map<std::string, std::string>& files);

/// Decompresses at most the first `max_bytes` bytes of the bzip2 data `compressed` into `bytes`.
void facelab_bunzip(std::string_view compressed, std::size_t max_bytes, std::string& bytes);

/// Appends the contents of the HTTP or HTTPS `url` to `bytes`. Fails if connecting or a stalled
/// transfer takes `timeout_seconds`. Calls `progress` with the number of bytes received and the
/// expected total (0 if unknown).
void facelab_download(const std::string& url, long timeout_seconds,
                      const std::function<void(std::int64_t, std::int64_t)>& progress,
                      std::string& bytes);
}

/// Loads `module`, and evaluates to a typed pointer to its `function`.
#define FACELAB_FROM_MODULE(module, function) \
  reinterpret_cast<decltype(&(function))>(facelab::load_module_function(module, #function))
