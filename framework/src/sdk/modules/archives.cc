// Extracts zip and tar archives into memory with libarchive. No path from an archive is ever used
// on the file system.

#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <memory>

#include "facelab/error.h"
#include "facelab/files.h"
#include "sdk/io/modules.h"

namespace {

constexpr std::size_t kMaxArchiveEntryCount = 2'000'000;

/// Sets the thread's locale to UTF-8. libarchive converts entry names to that locale, and returns
/// null for a name that it cannot represent.
class ScopedUtf8Locale {
 public:
  ScopedUtf8Locale()
      : locale_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)),
        previous_locale_(uselocale(locale_)) {}
  ~ScopedUtf8Locale() {
    uselocale(previous_locale_);
    if (locale_ != nullptr) freelocale(locale_);
  }
  ScopedUtf8Locale(const ScopedUtf8Locale&) = delete;
  ScopedUtf8Locale& operator=(const ScopedUtf8Locale&) = delete;

 private:
  locale_t locale_;
  locale_t previous_locale_;
};

class ArchiveReader {
 public:
  /// If `has_cp437_names`, zip entry names that are not flagged as UTF-8 are decoded as code page
  /// 437.
  ArchiveReader(std::string path, bool has_cp437_names) : path_(std::move(path)) {
    archive_read_support_format_zip_seekable(handle_.get());
    if (has_cp437_names) archive_read_set_options(handle_.get(), "zip:hdrcharset=CP437");
    archive_read_support_format_tar(handle_.get());
    archive_read_support_filter_gzip(handle_.get());
    archive_read_support_filter_bzip2(handle_.get());
    archive_read_support_filter_xz(handle_.get());
    archive_read_support_filter_compress(handle_.get());
    check_status(archive_read_open_filename(handle_.get(), path_.c_str(), 1 << 16));
  }

  /// Returns null after the last entry.
  archive_entry* read_next_entry() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(handle_.get(), &entry);
    if (status == ARCHIVE_EOF) return nullptr;
    if (status != ARCHIVE_WARN || archive_entry_pathname(entry) == nullptr) check_status(status);
    total_size_ += archive_entry_size(entry);
    if (total_size_ > facelab::kMaxUncompressedBytes || ++entry_count_ > kMaxArchiveEntryCount) {
      facelab::refuse("{}: the extracted archive exceeds the limit of {} bytes or {} files", path_,
                      facelab::kMaxUncompressedBytes, kMaxArchiveEntryCount);
    }
    return entry;
  }

  std::string read_contents(archive_entry* entry) {
    // Requesting one extra byte makes libarchive reach the end of the entry and verify its
    // checksum.
    std::string bytes(archive_entry_size(entry) + 1, '\0');
    const la_ssize_t read_count = archive_read_data(handle_.get(), bytes.data(), bytes.size());
    bytes.pop_back();
    if (read_count != archive_entry_size(entry)) check_status(ARCHIVE_FATAL);
    return bytes;
  }

 private:
  void check_status(int status) const {
    if (status == ARCHIVE_OK) return;
    const char* cause = archive_error_string(handle_.get());
    facelab::refuse("{}: expected a directory, or a complete zip or tar archive ({})", path_,
                    cause != nullptr ? cause : "a file has the wrong size");
  }

  std::string path_;
  std::unique_ptr<archive, decltype(&archive_read_free)> handle_{archive_read_new(),
                                                                 archive_read_free};
  std::uint64_t total_size_ = 0;
  std::size_t entry_count_ = 0;
};

std::string normalize_entry_path(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return std::filesystem::path(name).lexically_normal().relative_path().string();
}

}  // namespace

void facelab_extract_archive(const std::string& path, std::map<std::string, std::string>& files) {
  const ScopedUtf8Locale locale;
  // The first pass only sums the sizes, so an oversized archive is rejected before its contents are
  // allocated. It also detects the name encoding: Windows uses code page 437, as the zip format
  // specifies, while macOS and Linux write UTF-8 without flagging it.
  bool has_cp437_names = false;
  for (ArchiveReader listing(path, false); archive_entry* entry = listing.read_next_entry();) {
    has_cp437_names |= archive_entry_pathname_w(entry) == nullptr;
  }
  ArchiveReader archive(path, has_cp437_names);
  while (archive_entry* entry = archive.read_next_entry()) {
    const std::string name = normalize_entry_path(archive_entry_pathname(entry));
    if (const char* link_target = archive_entry_hardlink(entry)) {
      files[name] = files[normalize_entry_path(link_target)];
    } else if (archive_entry_filetype(entry) == AE_IFLNK && facelab::has_image_extension(name)) {
      facelab::refuse("{}: {} is a link, not an image. Archive the link targets instead.", path,
                      name);
    } else if (archive_entry_filetype(entry) == AE_IFREG &&
               !files.emplace(name, archive.read_contents(entry)).second) {
      facelab::refuse("{}: the archive contains two files named {}", path, name);
    }
  }
}

void facelab_bunzip(std::string_view compressed, std::size_t max_bytes, std::string& bytes) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> handle(archive_read_new(),
                                                                      archive_read_free);
  archive_read_support_filter_bzip2(handle.get());
  archive_read_support_format_raw(handle.get());
  archive_entry* entry = nullptr;
  bytes.resize(max_bytes);
  const bool is_open =
      archive_read_open_memory(handle.get(), compressed.data(), compressed.size()) == ARCHIVE_OK &&
      archive_read_next_header(handle.get(), &entry) == ARCHIVE_OK;
  const la_ssize_t read_count =
      is_open ? archive_read_data(handle.get(), bytes.data(), max_bytes) : -1;
  if (read_count < 0) facelab::refuse("the file is truncated, or not compressed with bzip2");
  bytes.resize(read_count);
}
