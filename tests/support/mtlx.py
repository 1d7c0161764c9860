"""MaterialX's validator, generators and renderer. Blender's own copy serves for all but the last.

As a program, under an X display, it draws each FILE.mtlx on the .glb beside it, into FILE.png.
"""

import importlib.util
import sys
from pathlib import Path


def library(part=""):
    if not importlib.util.find_spec("MaterialX"):
        import bpy

        bpy.utils.expose_bundled_modules()
    return importlib.import_module(f"MaterialX{part and f'.PyMaterialX{part}'}")


def search_path(file):
    path = library().FileSearchPath(str(Path(library().__file__).parent))
    path.append(str(file.parent))
    return path


def read(file):
    """The document, with the standard libraries."""
    mx = library()
    document, standard = mx.createDocument(), mx.createDocument()
    mx.loadLibraries(["libraries"], search_path(file), standard)
    mx.readFromXmlFile(document, str(file))
    if mx.getVersionIntegers() <= (1, 39, 2):  # Blender 4.5's, whose gltf_pbr has no anisotropy
        for shader in document.getNodes("gltf_pbr"):
            shader.removeInput("anisotropy_strength")
    document.importLibrary(standard)
    return document


def context_for(generator, file):
    context = library("GenShader").GenContext(generator)
    context.registerSourceCodeSearchPath(search_path(file))
    context.getOptions().fileTextureVerticalFlip = True
    return context


def generated(file, language, element):
    """The source of the pixel stage for the element that a function picks from the document."""
    document = read(file)
    library("GenShader")  # which the others are linked to
    generator = getattr(library(f"Gen{language}"), f"{language}ShaderGenerator").create()
    shader = generator.generate("judged", element(document), context_for(generator, file))
    return shader.getSourceCode("pixel")


def render(file, size=256):
    """Head-on, 2.5 units across, under one light from the upper left and a grey sky."""
    mx, generators, base, gl = map(library, ("", "GenShader", "Render", "RenderGlsl"))
    document, generator = read(file), library("GenGlsl").GlslShaderGenerator.create()
    context, lights = context_for(generator, file), base.LightHandler.create()
    sun = document.addNode("directional_light", "sun", "lightshader")
    sun.setInputValue("direction", mx.Vector3(0.5, -0.6, -0.62))
    sun.setInputValue("color", mx.Color3(1, 1, 1))
    sun.setInputValue("intensity", 2.5)
    lights.registerLights(document, [sun], context)
    lights.setLightSources([sun])
    sky = base.createUniformImage(4, 2, 4, base.BaseType.FLOAT, mx.Color4(0.3, 0.3, 0.3, 1))
    lights.setEnvRadianceMap(sky)
    lights.setEnvIrradianceMap(sky)
    renderer = gl.GlslRenderer.create(size, size, base.BaseType.UINT8)
    renderer.initialize()
    images = gl.GLTextureHandler.create(base.StbImageLoader.create())
    images.setSearchPath(search_path(file))
    renderer.setImageHandler(images)
    renderer.setLightHandler(lights)
    renderer.getGeometryHandler().addLoader(base.CgltfLoader.create())
    assert renderer.getGeometryHandler().loadGeometry(str(file.with_suffix(".glb")), False)
    camera, axes = renderer.getCamera(), ((0, 0, 5), (0, 0, 0), (0, 1, 0))
    camera.setViewMatrix(base.Camera.createViewMatrix(*(mx.Vector3(*each) for each in axes)))
    box = -1.25, 1.25, -1.25, 1.25, 0.1, 10
    camera.setProjectionMatrix(base.Camera.createOrthographicMatrix(*box))
    (material,) = generators.findRenderableElements(document)
    renderer.createProgram(generator.generate("judged", material, context))
    renderer.validateInputs()
    renderer.render()
    assert images.saveImage(str(file.with_suffix(".png")), renderer.captureImage(None), True)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        render(Path(name).resolve())
