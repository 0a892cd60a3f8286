#include "engine/cells/name_digest.h"

#include <sodium.h>

#include "engine/base/errors.h"

namespace freshet {

DigestKey DigestKey::random() {
  if (sodium_init() < 0) throw FatalError("libsodium could not start");
  DigestKey key;
  randombytes_buf(key.secret.data(), key.secret.size());
  return key;
}

NameDigest DigestKey::digest(std::string_view name) const {
  NameDigest result;
  crypto_shorthash_siphashx24(reinterpret_cast<unsigned char*>(&result),
                              reinterpret_cast<const unsigned char*>(name.data()), name.size(), secret.data());
  return result;
}

}  // namespace freshet
