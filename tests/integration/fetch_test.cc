#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "support/csv_rows.h"
#include "support/testing.h"
#include "support/workspace.h"

namespace facelab::test {
namespace {

/// An HTTP server on the loopback interface, with a fixed response for each path. A request for any
/// other path gets no response, so the client times out.
class LoopbackServer {
 public:
  explicit LoopbackServer(Row responses) : responses_(std::move(responses)) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    REQUIRE(bind(socket_, reinterpret_cast<sockaddr*>(&address), size) == 0);
    listen(socket_, 4);
    getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size);
    port_ = ntohs(address.sin_port);
    thread_ = std::thread([this] { serve(); });
  }
  ~LoopbackServer() {
    shutdown(socket_, SHUT_RDWR);
    thread_.join();
    close(socket_);
  }
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;

  std::string url(const std::string& path) const {
    return fmt::format("http://127.0.0.1:{}{}", port_, path);
  }

 private:
  void serve() const {
    for (int client = 0; (client = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;
         close(client)) {
      std::string request(4096, '\0');
      if (recv(client, request.data(), request.size(), 0) <= 0) continue;
      const auto response = responses_.find(split(request, ' ').at(1));
      if (response != responses_.end()) {
        send(client, response->second.data(), response->second.size(), MSG_NOSIGNAL);
      } else {
        recv(client, request.data(), 1, 0);
      }
    }
  }

  Row responses_;
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  int port_ = 0;
  std::thread thread_;
};

std::string make_ok_response(const std::string& body) {
  return fmt::format("HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n{}", body.size(), body);
}

TEST_CASE("fetch follows redirects, verifies the fingerprint and discards failed downloads") {
  const Workspace workspace;
  const auto make_archive_response = [&](int pixel) {
    workspace.write("source/lab/a/1.pgm", "P2 1 1 255 1");
    workspace.write("source/lab/b/1.pgm", fmt::format("P2 1 1 255 {}", pixel));
    workspace.run_tool({"cmake", "-E", "tar", "cf", "lab.zip", "--format=zip", "source"});
    return make_ok_response(workspace.read("lab.zip"));
  };
  const std::string mismatched = make_archive_response(3);
  const std::string matching = make_archive_response(2);
  workspace.write("source/cards/lab.yaml", "reader: folder");
  const std::string description =
      workspace.run_tool({get_program_path(), "datasets", "lab", "--data-dir", "source"});
  const LoopbackServer server({{"/moved", "HTTP/1.0 302 Found\r\nLocation: /matching\r\n\r\n"},
                               {"/matching", matching},
                               {"/mismatched", mismatched},
                               {"/truncated", matching.substr(0, matching.size() - 40)},
                               {"/page", make_ok_response("<html>Please log in</html>")},
                               {"/missing", "HTTP/1.0 404 Not Found\r\n\r\n"}});
  workspace.write(
      "data/cards/lab.yaml",
      fmt::format(
          "title: Lab\ncredit: The lab.\nterms: Cite it.\nreader: folder\nurl: {}\nfingerprint: {}",
          server.url("/moved"), description.substr(description.size() - 33)));
  const auto fetch = [&](std::vector<std::string> options) {
    options.insert(options.begin(),
                   {"env", "no_proxy=*", get_program_path(), "fetch", "lab", "--data-dir", "data"});
    return run_program(options, workspace.path());
  };
  for (const auto& [path, cause] : Row{{"/mismatched", "but the card has"},
                                       {"/truncated", "download failed"},
                                       {"/page", "not the expected dataset"},
                                       {"/missing", "404"},
                                       {"/no-response", "download failed"}}) {
    const ProgramResult result = fetch({"--url", server.url(path), "--timeout", "1"});
    CHECK(result.status == 2);
    CHECK_CONTAINS(result.errors, cause);
    CHECK(std::distance(fs::directory_iterator(workspace.path("data")), {}) == 1);
  }
  CHECK_CONTAINS(fetch({}).output, "Lab. The lab. Cite it.");
  CHECK_CONTAINS(workspace.run_tool({get_program_path(), "datasets", "lab", "--data-dir", "data"}),
                 "(as on the card)");
  CHECK_CONTAINS(fetch({}).output, "already");
  CHECK_CONTAINS(workspace.run_facelab({"fetch", "ar", "--data-dir", "data"}).errors,
                 "Copy it there");
}

}  // namespace
}  // namespace facelab::test
