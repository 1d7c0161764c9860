#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform Params { ivec3 grid; ivec3 origin; int values_count; int out_count; ivec2 line; };
layout(binding = 1) readonly buffer Values { int values[]; };
layout(binding = 2) buffer Results { int results[]; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i < min(values_count, out_count)) {
        results[i] = values[i] * line.x + line.y;
    }
}
