import { Color } from "three";

// Whatever a bundle says goes into the page as text, never as markup.
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** A labelled input for each number, switch and colour. Names with a colon are not the artist's. */
export function controlsFor(parameters, values, change) {
  return parameters.filter(({ name }) => !name.includes(":")).flatMap((parameter) => {
    const { name, type, min, max, description = "" } = parameter;
    const value = Object.hasOwn(values, name) ? values[name] : parameter.default;
    const input = element("input", { name }), output = element("output");
    let read = () => input.valueAsNumber;
    if (type.name === "Color") {
      Object.assign(input, { type: "color", value: `#${new Color(...value).getHexString()}` });
      read = () => new Color(input.value).toArray();
    } else if (type.name === "Bool") {
      Object.assign(input, { type: "checkbox", checked: value });
      read = () => input.checked;
    } else if (!type.shape.length && !type.fields) {
      const step = type.scalar === "f32" ? "any" : 1;
      Object.assign(input, { type: "range", min: min ?? Math.min(0, 2 * value), max: max ?? Math.max(1, 2 * value), step, value });
    } else {
      return [];
    }
    const show = () => { output.textContent = input.type === "range" ? +read().toPrecision(3) : ""; };
    input.oninput = () => { show(); change({ [name]: read() }); };
    show();
    const label = element("label", { title: description });
    label.append(name.replaceAll("_", " "), output, input);
    return label;
  });
}
