"""Nodes that the walk follows by itself, and those that only Cycles can evaluate."""

from ..table import structural, unsupported

structural(
    "NodeFrame", "NodeReroute", "NodeImplicitConversion", "NodeGroupInput", "NodeGroupOutput"
)
structural("NodeUndefined", note="A node that this Blender lacks. Its links are ignored.")
structural("ShaderNodeGroup", note="Traced once, as a function, if it computes only numbers.")
structural("ShaderNodeOutputMaterial", note="Displacement is baked as bump.")
structural(
    "ShaderNodeOutputAOV",
    "ShaderNodeOutputLight",
    "ShaderNodeOutputLineStyle",
    "ShaderNodeOutputWorld",
    note="Has no bearing on a material's surface.",
)
structural(
    "GeometryNodeRepeatInput",
    "GeometryNodeRepeatOutput",
    note="The number of iterations is fixed while tracing.",
)
structural("NodeClosureInput", "NodeClosureOutput", "NodeEvaluateClosure")
structural("NodeCombineBundle", "NodeSeparateBundle", "NodeJoinBundle")
structural("GeometryNodeMenuSwitch", "FunctionNodeInputMenu", note="Fixed while tracing.")

unsupported("ShaderNodeScript", reason="only Cycles can run an OSL script")
unsupported("ShaderNodeTexPointDensity", reason="only Cycles can make a volume of points")
unsupported("ShaderNodeRaycast", reason="only Cycles can cast rays into the scene")
unsupported("ShaderNodeTexSky", "ShaderNodeTexIES", reason="this texture is meant for lights")
unsupported("ShaderNodeUVAlongStroke", reason="this node is meant for line styles")
unsupported(
    "ShaderNodeBsdfRayPortal",
    "ShaderNodeEeveeSpecular",
    reason="this shader has no rule for glTF",
)
