import lines;

struct Params { int3 grid; int3 origin; int values_count; int out_count; int2 line; };

[[vk::binding(0)]] ConstantBuffer<Params> params;
[[vk::binding(1)]] StructuredBuffer<int> values;
[[vk::binding(2)]] RWStructuredBuffer<int> results;

[shader("compute")]
[numthreads(64, 1, 1)]
void affine(uint3 id: SV_DispatchThreadID)
{
    int i = int(id.x);
    if (i < min(params.values_count, params.out_count))
        results[i] = Line(params.line.x, params.line.y).at(values[i]);
}
