// The side panel: the worst places, and one group's constraints and state tree.
// Text only ever enters the page through `element`, which does not read it as HTML.

const $ = (selector) => document.querySelector(selector);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function badge(satisfaction) {
  const made = element("span", { className: "badge" }, satisfaction.toFixed(3));
  made.style.borderColor = satisfactionColour(satisfaction);
  return made;
}

function row(title, note, satisfaction, onclick) {
  const text = element("span", {}, element("strong", {}, title), element("small", {}, note));
  return element("li", {}, element("button", { onclick }, text, badge(satisfaction)));
}

function tableRow(name, ...cells) {
  return element("tr", {}, element("th", {}, name), ...cells.map((cell) => element("td", {}, cell)));
}

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

class Panel {
  constructor(data) {
    this.data = data;
    this.firstState = offsets(data.groups.states);
    this.firstShape = offsets(data.states.shapes);
    this.map = new SwipeMap(data, (group, building) => this.open(group, { building }));
    $("#worst ol").append(...data.worst.map((group) => this.#worstRow(group)));
    $("#back").onclick = () => this.open(undefined);
    $("#next").onclick = () => {
      const next = (data.worst.indexOf(this.group) + 1) % data.worst.length;
      this.open(data.worst[next], { zoom: true });
    };
  }

  open(group, { building, zoom } = {}) {
    this.group = group;
    this.map.select(group, { zoom });
    $("#worst").hidden = group !== undefined;
    $("#group").hidden = group === undefined;
    if (group === undefined) return;
    const { groups } = this.data;
    $("#group h2").replaceChildren(`Group ${group} `, badge(groups.satisfaction[group]));
    $("#facts").replaceChildren(this.#facts(group));
    this.#showBuilding(building);
    this.#showTree(group);
    this.#showConstraints("Constraints", groups.scores[group]);
    $("aside").scrollTop = 0;
  }

  #worstRow(group) {
    const { groups, constraints } = this.data, scores = groups.scores[group];
    const losses = constraints.map(({ weight }, i) => weight * (1 - scores?.[i]));
    const cause = scores ? `loses most on ${constraints[losses.indexOf(Math.max(...losses))].name}` : "failed";
    const note = `${count(groups.size[group], "structure")}; ${cause}`;
    return row(`Group ${group}`, note, groups.satisfaction[group], () => this.open(group, { zoom: true }));
  }

  #facts(group) {
    const { size, states, notes } = this.data.groups;
    const drawn = this.data.buildings.group.filter((owner) => owner === group).length;
    const search = `${count(size[group], "structure")} became ${count(drawn, "building")}`;
    return `${search}, after a search of ${count(states[group], "state")}. ${notes[group]}`;
  }

  #showBuilding(building) {
    $("#building").hidden = building === undefined;
    const fields = this.data.buildings.fields.filter(([, values]) => values[building]);
    $("#building table").replaceChildren(...fields.map(([name, values]) => tableRow(name, values[building])));
  }

  #showConstraints(title, scores) {
    $("#constraints-title").replaceChildren(title);
    const line = ({ name }, i) => tableRow(name, element("meter", { value: scores[i] }), scores[i].toFixed(2));
    $("#constraints").replaceChildren(...(scores ? this.data.constraints.map(line) : []));
  }

  #showTree(group) {
    const { states, groups, actions, rules } = this.data, root = this.firstState[group];
    const onBestPath = new Set();
    for (let state = groups.best[group]; state >= 0; state = states.parent[state]) onBestPath.add(state);
    const rows = range(root, this.firstState[group + 1]).map((state) => {
      const [title, note] = state === root ? ["start", ""] : [actions[states.action[state]], rules[states.rule[state]]];
      const made = row(title, note, states.satisfaction[state], () => this.#showState(state, made));
      made.style.setProperty("--depth", states.depth[state]);
      made.className = onBestPath.has(state) ? "best" : states.valid[state] ? "" : "invalid";
      made.firstChild.disabled = !states.scores[root];
      return made;
    });
    $("#tree").replaceChildren(...rows);
    $("#tree-note").replaceChildren(
      "In the order visited, each with the rule that chose it. Blue leads to the result; grey was a dead end. ",
      states.scores[root] ? "Click a state to see it on the map." : "Only worse groups keep each state's geometry.",
    );
  }

  /** Show a state, or the result again if that state is already shown. */
  #showState(state, line) {
    const shown = $("#tree [aria-current]");
    shown?.removeAttribute("aria-current");
    if (shown === line) {
      this.map.showState(undefined);
      this.#showConstraints("Constraints", this.data.groups.scores[this.group]);
    } else {
      line.setAttribute("aria-current", "true");
      this.map.showState(this.group, range(this.firstShape[state], this.firstShape[state + 1]));
      this.#showConstraints("Constraints in the chosen state", this.data.states.scores[state]);
    }
  }
}

new Panel(await unpack($("#data").textContent));
const ramp = range(0, 4).map((i) => satisfactionColour(FLOOR + ((1 - FLOOR) * i) / 3));
$(".ramp").style.borderImage = `linear-gradient(90deg, ${ramp}) 1`;
$(".ramp span").append(`${FLOOR} or less`);
