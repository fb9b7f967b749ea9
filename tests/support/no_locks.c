/* With LD_PRELOAD, simulates a file system without lock support. */

#include <errno.h>
#include <unistd.h>

int lockf(int descriptor, int command, off_t length) {
  (void)descriptor, (void)command, (void)length;
  errno = ENOLCK;
  return -1;
}
