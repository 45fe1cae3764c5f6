/* A frame is a header with its kind and size, and then its bytes. */
#include "launch/connection.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static const char SOCKET_NAME[] = "/socket";

typedef struct {
  size_t frame;
  size_t size;
} Header;

static bool make_folder(struct sockaddr_un *address, const char *parent) {
  if (!parent || parent[0] != '/') return false;
  size_t room = sizeof address->sun_path - strlen(SOCKET_NAME);
  if ((size_t)snprintf(address->sun_path, room, "%s/mpilua-XXXXXX", parent) >= room) return false;
  if (!mkdtemp(address->sun_path)) return false;
  memcpy(strchr(address->sun_path, '\0'), SOCKET_NAME, sizeof SOCKET_NAME);
  return true;
}

int connection_listen(struct sockaddr_un *address) {
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  /* A batch system's TMPDIR can be too long for the address of a socket. */
  if (!make_folder(address, getenv("TMPDIR")) && !make_folder(address, "/tmp")) {
    perror("mpilua: cannot make a folder for the prompt's socket");
    return -1;
  }
  int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (listener >= 0 && bind(listener, (struct sockaddr *)address, sizeof *address) == 0 &&
      chmod(address->sun_path, S_IRUSR | S_IWUSR) == 0 && listen(listener, 1) == 0)
    return listener;
  fprintf(stderr, "mpilua: cannot listen on %s: %s\n", address->sun_path, strerror(errno));
  if (listener >= 0) close(listener);
  connection_remove(address);
  return -1;
}

void connection_remove(const struct sockaddr_un *address) {
  struct sockaddr_un folder = *address;
  folder.sun_path[strlen(folder.sun_path) - strlen(SOCKET_NAME)] = '\0';
  unlink(address->sun_path);
  rmdir(folder.sun_path);
}

int connection_connect(const char *path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
  int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connection >= 0 && connect(connection, (struct sockaddr *)&address, sizeof address) == 0)
    return connection;
  fprintf(stderr,
          "mpilua: rank 0 cannot reach the front end at %s: %s\n"
          "With -n, rank 0 must run on this host. Otherwise use the launcher: mpirun -n N mpilua\n",
          path, strerror(errno));
  if (connection >= 0) close(connection);
  return -1;
}

static bool transfer(int connection, char *data, size_t size, bool sending) {
  while (size > 0) {
    ssize_t moved =
        sending ? send(connection, data, size, MSG_NOSIGNAL) : read(connection, data, size);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    data += moved;
    size -= (size_t)moved;
  }
  return true;
}

void connection_send(int connection, Frame frame, const void *data, size_t size) {
  Header header = {frame, size};
  if (transfer(connection, (char *)&header, sizeof header, true))
    transfer(connection, (char *)data, size, true);
}

Frame connection_receive(int connection, Buffer *text) {
  Header header;
  text->size = 0;
  if (!transfer(connection, (char *)&header, sizeof header, false) ||
      !buffer_reserve(text, header.size + 1) ||
      !transfer(connection, (char *)text->data, header.size, false))
    return FRAME_CLOSED;
  text->size = header.size;
  text->data[text->size] = '\0';
  return (Frame)header.frame;
}
