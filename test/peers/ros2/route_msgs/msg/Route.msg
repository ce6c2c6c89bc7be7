# A message that nests others from three packages.
uint8 LOOP=2

std_msgs/Header header
uint8 mode 1
Waypoint[] waypoints
int64 length_mm
byte[<=8] token
