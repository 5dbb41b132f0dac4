/* Takes the place of curl and OpenSSL under the wheel's HDF5. Only its driver for S3 calls them,
 * which Driftkick never selects, and with all that they need they would triple the wheel.
 * Each function fails in the way that its library does, whatever its arguments. */
#include <stddef.h>

#define RETURNS(type, value, name) \
    type name(void)                \
    {                              \
        return value;              \
    }

enum { CURLE_FAILED_INIT = 2 };

RETURNS(int, CURLE_FAILED_INIT, curl_global_init)
RETURNS(int, CURLE_FAILED_INIT, curl_easy_setopt)
RETURNS(int, CURLE_FAILED_INIT, curl_easy_perform)
RETURNS(void *, NULL, curl_easy_init)
RETURNS(void *, NULL, curl_slist_append)
RETURNS(void *, NULL, EVP_sha256)
RETURNS(void *, NULL, HMAC)
RETURNS(void *, NULL, SHA256)
RETURNS(void, , curl_global_cleanup)
RETURNS(void, , curl_easy_cleanup)
RETURNS(void, , curl_slist_free_all)
