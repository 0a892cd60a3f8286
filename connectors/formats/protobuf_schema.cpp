#include "connectors/formats/protobuf_schema.h"

#include <fmt/format.h>
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>
#include <sodium.h>

#include <map>

#include "connectors/formats/limits.h"
#include "connectors/formats/protobuf_json.h"

namespace freshet {
namespace {

namespace pb = google::protobuf;

// Two bytes on the wire can stand for a message of any size in memory.
constexpr std::size_t kMaxParsedMessageBytes = 32 * kMiB;

// Registries know these files without a reference. Of their others, such as confluent/meta.proto, nothing is needed.
const std::map<std::string, std::string> kImplicitProtobufFiles = {
    {"confluent/type/decimal.proto", "package confluent.type; message Decimal { bytes value = 1; int32 scale = 3; }"},
    {"google/type/date.proto", "package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"},
    {"google/type/decimal.proto", "package google.type; message Decimal { string value = 1; }"},
    {"google/type/money.proto",
     "package google.type; message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"}};

// Keeps the first.
struct ProtobufErrors final : pb::io::ErrorCollector, pb::DescriptorPool::ErrorCollector {
  void AddError(int line, int /*column*/, const std::string& message) override {
    note(fmt::format("line {}: {}", line + 1, message));
  }
  void AddError(const std::string& /*file*/, const std::string& element, const pb::Message* /*descriptor*/,
                ErrorLocation /*location*/, const std::string& message) override {
    note(fmt::format("{}: {}", element, message));
  }
  void note(const std::string& message) {
    if (first.empty()) first = excerpt(message, 200);
  }

  std::string first;
};

// The parser recurses without a limit.
bool is_nested_too_deeply(const std::string& text) {
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  ProtobufErrors ignored;
  std::size_t depth = 0;
  for (pb::io::Tokenizer words(&stream, &ignored); depth <= kMaxNesting && words.Next();) {
    const std::string& word = words.current().text;
    if (word == "{") ++depth;
    if (word == "}" && depth > 0) --depth;
  }
  return depth > kMaxNesting;
}

bool parse_protobuf_file(const std::string& text, pb::FileDescriptorProto& file, ProtobufErrors& errors) {
  std::vector<unsigned char> bytes(text.size() + 1);
  std::size_t size = 0;
  if (sodium_base642bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, &size, nullptr,
                        sodium_base64_VARIANT_ORIGINAL) == 0 &&
      file.ParseFromArray(bytes.data(), static_cast<int>(size))) {
    return true;
  }
  if (is_nested_too_deeply(text)) {
    errors.note(fmt::format("it is nested over {} levels deep", kMaxNesting));
    return false;
  }
  file.Clear();
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  pb::io::Tokenizer words(&stream, &errors);
  pb::compiler::Parser parser;
  parser.RecordErrorsTo(&errors);
  return parser.Parse(&words, &file);
}

// Confluent's serializer counts only the messages that the schema's text declares, and not those behind its maps. Some
// other serializers count both, which shows only where an index is too large for the first way.
const pb::Descriptor* nested_message(const pb::Descriptor& outer, int index) {
  for (int at = 0, declared = 0; at < outer.nested_type_count(); ++at) {
    if (!outer.nested_type(at)->options().map_entry() && declared++ == index) return outer.nested_type(at);
  }
  return index >= 0 && index < outer.nested_type_count() ? outer.nested_type(index) : nullptr;
}

// Takes the indexes off the front: their count and then each, in zigzag, with a count of 0 for the first message.
const pb::Descriptor* take_message_type(std::string_view& bytes, const pb::FileDescriptor& file) {
  pb::io::CodedInputStream in(reinterpret_cast<const std::uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
  const auto next = [&in] {
    std::uint32_t zigzag = 0;
    return in.ReadVarint32(&zigzag) ? pb::internal::WireFormatLite::ZigZagDecode32(zigzag) : -1;
  };
  const int count = next(), first = count > 0 ? next() : count;
  if (first < 0 || first >= file.message_type_count()) return nullptr;
  const pb::Descriptor* type = file.message_type(first);
  for (int level = 1; level < count; ++level) {
    type = nested_message(*type, next());
    if (type == nullptr) return nullptr;
  }
  bytes.remove_prefix(in.CurrentPosition());
  return type->options().map_entry() ? nullptr : type;
}

// Hands the parser a little at a time, and fails once that has filled the arena.
class RationedBytes final : public pb::io::CopyingInputStream {
 public:
  RationedBytes(std::string_view bytes, const pb::Arena& arena) : rest_(bytes), arena_(arena) {}

  int Read(void* buffer, int size) override {
    if (is_cut_short()) return -1;
    const std::size_t taken = rest_.copy(static_cast<char*>(buffer), size);
    rest_.remove_prefix(taken);
    return static_cast<int>(taken);
  }
  bool is_cut_short() const { return arena_.SpaceAllocated() > kMaxParsedMessageBytes; }

 private:
  std::string_view rest_;
  const pb::Arena& arena_;
};

}  // namespace

struct ProtobufSchema::Types {
  Types() { pool.AllowUnknownDependencies(); }

  const pb::FileDescriptor* add(const ProtobufFile& source, ProtobufErrors& errors) {
    pb::FileDescriptorProto file;
    if (!parse_protobuf_file(source.text, file, errors)) return nullptr;
    file.set_name(source.name);
    for (const std::string& name : file.dependency()) {
      if (!provide(name, errors)) errors.note(fmt::format("it imports {}, and has no reference to that", name));
    }
    return errors.first.empty() ? pool.BuildFileCollectingErrors(file, &errors) : nullptr;
  }

  bool provide(const std::string& name, ProtobufErrors& errors) {
    if (pool.FindFileByName(name) != nullptr) return true;
    if (kImplicitProtobufFiles.contains(name))
      return add({name, "syntax = \"proto3\"; " + kImplicitProtobufFiles.at(name)}, errors) != nullptr;
    return name.starts_with("google/") || name.starts_with("confluent/");
  }

  pb::DescriptorPool pool{pb::DescriptorPool::generated_pool()};  // Which has google/protobuf/*.
  pb::DynamicMessageFactory factory;
  const pb::FileDescriptor* root = nullptr;
};

ProtobufSchema::ProtobufSchema(const std::vector<ProtobufFile>& files) : types_(std::make_shared<Types>()) {
  const pb::LogSilencer quiet;
  ProtobufErrors errors;
  for (const ProtobufFile& file : files) {
    // Some producers register even the files that libprotobuf has built in.
    if (types_->pool.FindFileByName(file.name) != nullptr) continue;
    types_->root = types_->add(file, errors);
    if (types_->root != nullptr) continue;
    problem_ = errors.first.empty() ? "it is not Protobuf" : errors.first;
    return;
  }
}

Verdict ProtobufSchema::to_json(std::string_view bytes, ZeroNumbers zeros, std::string& json) const {
  const pb::Descriptor* type = take_message_type(bytes, *types_->root);
  if (type == nullptr) return Rejection{RejectCause::kMalformed, "the record names no message of its Protobuf schema"};
  const pb::LogSilencer quiet;
  pb::Arena arena;
  pb::Message* message = types_->factory.GetPrototype(type)->New(&arena);
  RationedBytes rationed(bytes, arena);
  pb::io::CopyingInputStreamAdaptor stream(&rationed, 1024);
  const bool parsed = message->ParsePartialFromZeroCopyStream(&stream);
  if (rationed.is_cut_short()) return record_too_large();
  if (!parsed) return Rejection{RejectCause::kMalformed, "the record does not match its Protobuf schema"};
  return protobuf_to_json(*message, zeros, json);
}

}  // namespace freshet
