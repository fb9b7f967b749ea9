// The only code in facelab that uses the network.

#include <curl/curl.h>

#include <array>
#include <memory>

#include "facelab/error.h"
#include "facelab/files.h"
#include "sdk/io/modules.h"

namespace {

using ProgressCallback = std::function<void(std::int64_t, std::int64_t)>;

std::size_t append_received_data(char* data, std::size_t size, std::size_t count, void* target) {
  auto& bytes = *static_cast<std::string*>(target);
  if (bytes.size() + size * count > facelab::kMaxUncompressedBytes) return 0;
  bytes.append(data, size * count);
  return size * count;
}

int report_progress(void* progress, curl_off_t total_bytes, curl_off_t received_bytes,
                    curl_off_t /*upload_total*/, curl_off_t /*uploaded*/) {
  (*static_cast<const ProgressCallback*>(progress))(received_bytes, total_bytes);
  return 0;
}

}  // namespace

void facelab_download(const std::string& url, long timeout_seconds,
                      const ProgressCallback& progress, std::string& bytes) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                 curl_easy_cleanup);
  std::array<char, CURL_ERROR_SIZE> error_message{};
  const auto set_option = [&](CURLoption option, auto value) {
    curl_easy_setopt(curl.get(), option, value);
  };
  set_option(CURLOPT_URL, url.c_str());
#if LIBCURL_VERSION_NUM >= 0x075500
  set_option(CURLOPT_PROTOCOLS_STR, "http,https");
#else
  set_option(CURLOPT_PROTOCOLS, static_cast<long>(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
  set_option(CURLOPT_FOLLOWLOCATION, 1L);
  set_option(CURLOPT_MAXREDIRS, 10L);
  set_option(CURLOPT_FAILONERROR, 1L);
  set_option(CURLOPT_USERAGENT, "facelab");
  set_option(CURLOPT_CONNECTTIMEOUT, timeout_seconds);
  set_option(CURLOPT_LOW_SPEED_TIME, timeout_seconds);
  set_option(CURLOPT_LOW_SPEED_LIMIT, 100L);
  set_option(CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(facelab::kMaxUncompressedBytes));
  set_option(CURLOPT_ERRORBUFFER, error_message.data());
  set_option(CURLOPT_WRITEFUNCTION, append_received_data);
  set_option(CURLOPT_WRITEDATA, &bytes);
  set_option(CURLOPT_NOPROGRESS, 0L);
  set_option(CURLOPT_XFERINFOFUNCTION, report_progress);
  set_option(CURLOPT_XFERINFODATA, &progress);
  const CURLcode result = curl_easy_perform(curl.get());
  if (result != CURLE_OK) {
    facelab::refuse("{}: the download failed: {}", url,
                    error_message[0] != '\0' ? error_message.data() : curl_easy_strerror(result));
  }
}
