string<=16 label
bool optional_stop
geometry_msgs/Point position
float32[2] tolerance
