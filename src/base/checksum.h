/* CRC-32C, the Castagnoli checksum of iSCSI and ext4. Stored formats depend on it. */
#ifndef MPILUA_BASE_CHECKSUM_H
#define MPILUA_BASE_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

/* `running` is the checksum of the bytes before these: 0 at the start. */
uint32_t checksum_update(uint32_t running, const void *data, size_t size);
/* The same result, without the processor's CRC instruction. */
uint32_t checksum_update_portably(uint32_t running, const void *data, size_t size);

#endif
