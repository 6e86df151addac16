// Each matrix lives in a shadow root, apart from the styles of its page or notebook.
// Users' words reach the page only as text nodes.
(() => {
  "use strict";
  const TOUCH = matchMedia("(pointer: coarse)").matches;
  const ROW = TOUCH ? 24 : 20;
  const FEW_TOPICS = 22; // that fit beside the panel
  const SHEET = { width: 670, height: 820 }; // room on A4 or Letter, under a heading
  const SMALLEST_RADIUS = 0.6;
  const STEPS = {
    ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
    PageUp: [-10, 0], PageDown: [10, 0], Home: [0, -Infinity], End: [0, Infinity],
  };

  function make(tag, className, ...children) {
    const element = document.createElement(tag);
    if (className) element.className = className;
    element.append(...children);
    return element;
  }

  function styled(element, properties) {
    for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
    return element;
  }

  // Children that stay are left alone, which spares the browser styling and measuring them again.
  function arrange(parent, children) {
    const wanted = new Set(children);
    for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
    let next = parent.firstElementChild;
    for (const child of children) {
      if (child === next) next = next.nextElementSibling;
      else parent.insertBefore(child, next);
    }
  }

  function path(className, outline) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", "path");
    element.setAttribute("class", className);
    element.setAttribute("d", outline);
    return element;
  }

  function circle(x, y, radius) {
    if (!(radius >= SMALLEST_RADIUS)) return "";
    const r = Math.round(100 * radius) / 100;
    return `M${x} ${y}m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
  }

  function backgroundOf(element) {
    for (; element; element = element.parentElement) {
      const colour = getComputedStyle(element).backgroundColor;
      if (colour.startsWith("rgb(")) return colour;
    }
    return "Canvas";
  }

  const word = (text) => make("bdi", "", text);
  const bold = (text) => make("b", "", word(text));
  const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  const percent = (share) => `${+(100 * share).toPrecision(2)}%`;
  const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
  const brief = new Intl.NumberFormat("en", { notation: "compact" }).format;
  const alphabet = new Intl.Collator(undefined, { numeric: true }).compare;
  const largest = (items, size) => items.reduce((most, item) => Math.max(most, size(item)), 0);
  const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

  function start(host) {
    const data = JSON.parse(host.querySelector("script").textContent);
    const root = host.attachShadow({ mode: "open" });
    root.append(host.querySelector("template").content.cloneNode(true));
    const find = (selector) => root.querySelector(selector);
    const { terms, topics, colours } = data;
    const [frame, heads, labels, cells, bars, slider, salient, search, termOrder, topicOrder] =
      "frame heads labels cells bars n-terms n-salient search term-order topic-order"
        .split(" ").map((name) => find(`.${name}`));
    const COLUMN = topics.length <= 10 ? 34 : TOUCH || topics.length <= FEW_TOPICS ? 24 : 16;
    const phrases = new Set(data.phrases.map(String));
    const sized = topics[0].share !== null;

    let rows = [];
    let columns = [];
    let selected = [];
    let cursor = { row: -1, column: -1 };
    let idleText = "";

    terms.forEach((term, id) => Object.assign(term, { id, place: terms.length + id }));
    terms.forEach((term) => (term.key = folded(term.text)));
    data.order.forEach((id, place) => (terms[id].place = place));
    topics.forEach((topic, id) => Object.assign(topic, { id, head: headOf(topic) }));

    const partOf = (term, topic) => term.parts[topic.id] / data.whole;
    const weightOf = (term, topic) => term.probability * partOf(term, topic);
    const withinTopic = (term, topic) => weightOf(term, topic) / (topic.share ?? data.equalShare);
    const inSelection = (term) => selected.reduce((sum, topic) => sum + weightOf(term, topic), 0);
    const TERM_ORDERS = {
      seriation: (a, b) => a.place - b.place,
      frequency: (a, b) => b.frequency - a.frequency,
      saliency: (a, b) => b.saliency - a.saliency,
      alphabet: (a, b) => alphabet(a.text, b.text),
      selection: (a, b) => inSelection(b) - inSelection(a),
    };

    function topWords(topic, count) {
      return topic.terms.slice(0, count).flatMap((id, n) => [n ? ", " : "", word(terms[id].text)]);
    }

    function headOf(topic) {
      const button = make("button", "", make("span", "", bold(topic.name), ...topWords(topic, 2)));
      if (sized) {
        const size = topic.share / largest(topics, (other) => other.share);
        button.append(styled(make("i"), { "--size": `${100 * size}%` }));
      }
      Object.assign(button, { type: "button", tabIndex: -1, onclick: () => visit(topic) });
      return button;
    }

    // The whole query is tried first, since a term may hold spaces or commas.
    function searchTerms() {
      const query = folded(search.value).trim();
      const matching = (part) => terms.filter((term) => term.key.includes(part));
      const parts = !query ? [] : matching(query).length ? [query] : query.split(/[\s,]+/);
      const asked = parts.filter(Boolean);
      const found = new Set(asked.flatMap(matching));
      const lacking = asked.filter((part) => !matching(part).length);
      const report = [
        found.size ? `${found.size} ${found.size === 1 ? "term" : "terms"} found.` : "",
        lacking.length ? `Not among this page's ${terms.length} terms: ${lacking.join(", ")}.` : "",
      ];
      return [found, report.join(" ").trim()];
    }

    function draw() {
      const [found, report] = searchTerms();
      const count = slider.valueAsNumber;
      const added = new Set(find(".add-top").checked ? selected.flatMap((t) => t.terms) : []);
      data.salient.slice(0, salient.valueAsNumber).forEach((id) => added.add(id));
      termOrder.querySelector("[value=selection]").disabled = !selected.length;
      if (!selected.length && termOrder.value === "selection") termOrder.value = "seriation";
      rows = terms.filter((term) => term.id < count || found.has(term) || added.has(term.id));
      rows.sort(TERM_ORDERS.seriation).sort(TERM_ORDERS[termOrder.value]);
      columns = topicOrder.value === "size" ? [...topics].sort((a, b) => b.share - a.share) : topics;
      arrange(heads, columns.map((topic) => topic.head));
      for (const topic of topics) {
        topic.head.setAttribute("aria-pressed", selected.includes(topic));
        styled(topic.head, { "--colour": selected.includes(topic) ? topic.colour : "" });
      }
      find(".count").textContent = `${count} of ${slider.max}`;
      find(".salient-count").textContent = salient.value;
      idleText = report;
      drawLabels(found, count);
      drawCircles(found);
      drawBars(found);
      point(Math.min(cursor.row, rows.length - 1), cursor.column);
    }

    function drawLabels(found, count) {
      arrange(labels, rows.map((term, row) => {
        const label = (term.label ??= make("div", "", word(term.text)));
        label.classList.toggle("found", found.has(term));
        label.classList.toggle("added", term.id >= count);
        label.classList.toggle("phrase", phrases.has(`${term.id},${rows[row + 1]?.id}`));
        return label;
      }));
    }

    // A row is one path, kept until the scale or the order of the topics changes.
    function drawCircles(found) {
      const [width, height] = [columns.length * COLUMN, rows.length * ROW];
      const most = largest(rows, (t) => (t.peak ??= largest(topics, (k) => weightOf(t, k))));
      const radius = (term, topic) => 0.68 * Math.min(ROW, COLUMN) * Math.sqrt(weightOf(term, topic) / most);
      const [x, y] = [(column) => (column + 0.5) * COLUMN, (row) => (row + 0.5) * ROW];
      const version = `${most} ${topicOrder.value}`;
      const plain = rows.map((term, row) => {
        if (term.version !== version) {
          const circles = columns.map((topic, column) => circle(x(column), 0, radius(term, topic)));
          Object.assign(term, { version, path: path("term", circles.join("")) });
        }
        const place = `translate(0 ${y(row)})`;
        const drawn = term.path;
        if (drawn.getAttribute("transform") !== place) drawn.setAttribute("transform", place);
        return term.path;
      });
      const coloured = selected.map((topic) => {
        const middle = x(columns.indexOf(topic));
        const circles = rows.map((term, row) => circle(middle, y(row), radius(term, topic)));
        return styled(path("selected", circles.join("")), { "--colour": topic.colour });
      });
      const canvas = styled(find("svg"), { width: `${width}px`, height: `${height}px` });
      const rules = rows.map((_, row) => `M0 ${y(row)}h${width}`)
        .concat(columns.map((_, column) => `M${x(column)} 0v${height}`));
      arrange(canvas, [path("rules", rules.join("")), ...plain, ...coloured]);
      find(".marks").replaceChildren(
        ...[...found].map((term) => moved(make("div", "row found"), 0, rows.indexOf(term))),
        ...selected.map((topic) => {
          const band = styled(make("div", "column"), { "--colour": topic.colour });
          return moved(band, columns.indexOf(topic), 0);
        }),
      );
    }

    function moved(element, column, row) {
      return styled(element, { transform: `translate(${column * COLUMN}px, ${row * ROW}px)` });
    }

    function drawBars(found) {
      const most = largest(rows, (term) => term.frequency) || 1;
      arrange(bars, rows.map((term) => {
        term.bar ??= make("div", "", make("i"), make("span", "", frequencyOf(term)));
        term.bar.classList.toggle("found", found.has(term));
        let end = 0;
        const parts = selected.map((topic) =>
          `${topic.colour} 0 ${(end += 100 * partOf(term, topic)).toFixed(1)}%`);
        styled(term.bar.firstChild, {
          "--size": term.frequency / most,
          "background-image": end ? `linear-gradient(90deg, ${parts}, transparent 0)` : "",
        });
        return term.bar;
      }));
    }

    function frequencyOf({ frequency }) {
      if (data.counted) return frequency < 1e5 ? whole(frequency) : brief(frequency);
      return data.byRank ? "" : percent(frequency);
    }

    function cardOf(topic) {
      const best = topic.terms.map((id) => terms[id]);
      const most = largest(best, (term) => weightOf(term, topic)) || 1;
      const items = best.map((term) => {
        const value = make("small", "", data.byRank ? "" : percent(withinTopic(term, topic)));
        const size = `${(100 * weightOf(term, topic)) / most}%`;
        return styled(make("li", "", word(term.text), value), { "--size": size });
      });
      const documents = topic.documents.map(([heading, text]) =>
        make("p", "document", make("small", "", heading), word(text)));
      const size = make("small", "", sized ? `${percent(topic.share)} of the model` : "");
      const card = make("section", "card", make("h4", "", "Topic ", word(topic.name), size),
        make("ol", "", ...items), ...documents);
      if (!documents.length) card.append(make("p", "", make("small", "", "No documents to show.")));
      return styled(card, { "--colour": topic.colour });
    }

    function select(chosen) {
      selected = chosen;
      find(".body").classList.toggle("stacked", !selected.length && topics.length > FEW_TOPICS);
      find(".guide").hidden = selected.length > 0;
      find(".actions").hidden = !selected.length;
      find(".cards").replaceChildren(...selected.map(cardOf).reverse());
      find("aside").scrollTop = 0;
      draw();
    }

    function toggle(topic) {
      if (selected.includes(topic)) return select(selected.filter((other) => other !== topic));
      const kept = selected.slice(1 - colours.length);
      topic.colour = colours.find((colour) => kept.every((other) => other.colour !== colour));
      select([...kept, topic]);
      reveal(-1, columns.indexOf(topic)); // the panel may have taken its room
    }

    // In a long matrix, a topic's circles may all lie out of sight.
    function visit(topic) {
      toggle(topic);
      const row = rows.indexOf(terms[topic.terms[0]]);
      const [top, height] = [row * ROW - frame.scrollTop, frame.clientHeight - heads.offsetHeight];
      if (!selected.includes(topic) || row < 0) return;
      if (top < 0 || top + ROW > height) frame.scrollTop += top - height / 2;
      terms[topic.terms[0]].label.scrollIntoView({ block: "nearest" });
    }

    function describe(term, topic) {
      if (!term) {
        const size = sized ? ` (${percent(topic.share)})` : "";
        return ["Topic ", bold(topic.name), `${size}: `, ...topWords(topic, 6)];
      }
      const times = Math.round(term.frequency) === 1 ? "once" : `${whole(term.frequency)} times`;
      if (!topic) {
        const homes = topics.filter((k) => partOf(term, k) >= 0.005)
          .sort((a, b) => partOf(term, b) - partOf(term, a)).slice(0, 3);
        const share = (k) => (data.byRank ? "" : `${percent(partOf(term, k))} `);
        const parts = homes.flatMap((k, n) =>
          [n ? ", " : ": ", share(k), "in topic ", word(k.name)]);
        return [bold(term.text), data.counted ? ` occurs ${times}` : "", ...parts];
      }
      const where = [bold(term.text), " in topic ", bold(topic.name), ": "];
      const part = partOf(term, topic);
      if (data.byRank) return [...where, part ? `rank ${rankIn(term, topic)}` : "not listed"];
      if (part < 0.001) return [...where, "under 0.1% of the term"];
      const ofTerm = `${percent(part)} of the term`;
      return [...where, `${percent(withinTopic(term, topic))} of the topic, and ${ofTerm}`];
    }

    // Weights by rank are 1 / rank.
    const rankIn = (term, topic) =>
      Math.round(weightOf(terms[topic.terms[0]], topic) / weightOf(term, topic));

    // Pointing moves two bands and redraws no circle, so its cost is the same at any size.
    function point(row, column) {
      cursor = { row, column };
      const [term, topic] = [rows[row], columns[column]];
      for (const element of root.querySelectorAll(".pointed")) element.classList.remove("pointed");
      for (const element of [labels.children[row], bars.children[row], topic?.head]) {
        element?.classList.add("pointed");
      }
      moved(find(".cursor.row"), 0, row).hidden = !term;
      moved(find(".cursor.column"), column, 0).hidden = !topic;
      const hint = `${TOUCH ? "Tap" : "Point at"} a circle, a term or a topic to read its numbers.`;
      const text = term || topic ? describe(term, topic) : [idleText || hint];
      find(".readout").replaceChildren(make("span", "", ...text));
      find(".readout").classList.toggle("idle", !term && !topic && !idleText);
    }

    function pointAt(event) {
      const box = find("svg").getBoundingClientRect();
      const within = (...parts) => parts.some((part) => part.contains(event.target));
      const row = within(cells, labels, bars) ? Math.floor((event.clientY - box.top) / ROW) : -1;
      const column = within(cells, heads) ? Math.floor((event.clientX - box.left) / COLUMN) : -1;
      if (row !== cursor.row || column !== cursor.column) point(row, column);
    }

    function reveal(row, column) {
      const [left, top] = [column * COLUMN, row * ROW];
      const width = frame.clientWidth - labels.offsetWidth - bars.offsetWidth;
      const height = frame.clientHeight - heads.offsetHeight;
      if (column >= 0) frame.scrollLeft = clamp(frame.scrollLeft, left + COLUMN + 8 - width, left);
      if (row >= 0) frame.scrollTop = clamp(frame.scrollTop, top + ROW + 8 - height, top);
    }

    frame.onpointermove = (event) => event.pointerType === "touch" || pointAt(event);
    frame.onpointerdown = (event) => (frame.touched = event.pointerType === "touch");
    frame.onpointerleave = (event) => event.pointerType === "touch" || point(-1, -1);
    // A finger cannot hover, so a tap on a circle reads it, where a click selects its topic.
    frame.onclick = (event) => {
      pointAt(event);
      const topic = columns[cursor.column];
      if (topic && cells.contains(event.target) && !frame.touched) toggle(topic);
    };
    frame.onkeydown = (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      const topic = columns[cursor.column];
      if (event.key in STEPS) {
        const [down, right] = STEPS[event.key];
        const row = clamp(cursor.row + down, -1, rows.length - 1);
        point(row, clamp(cursor.column + right, row < 0 ? 0 : -1, columns.length - 1));
        reveal(cursor.row, cursor.column);
      } else if (event.key === "Escape") select([]);
      else if (topic && (event.key === "Enter" || event.key === " ")) {
        (cursor.row < 0 ? visit : toggle)(topic);
      } else return;
      event.preventDefault();
    };
    const shadeEdges = () => {
      frame.classList.toggle("more-left", frame.scrollLeft > 1);
      const hidden = frame.scrollWidth - frame.clientWidth;
      frame.classList.toggle("more-right", frame.scrollLeft < hidden - 1);
    };
    frame.onscroll = shadeEdges;
    new ResizeObserver(shadeEdges).observe(frame);
    host.onkeydown = (event) => event.stopPropagation(); // a notebook would take keys as commands
    search.oninput = () => {
      cursor = { row: -1, column: -1 };
      draw();
      const found = rows.filter((term) => term.label.matches(".found"));
      const best = found.find((term) => term.key === folded(search.value).trim()) ?? found[0];
      if (!best) return;
      frame.scrollTop = (rows.indexOf(best) - 3) * ROW;
      const home = columns.reduce((a, b) => (partOf(best, b) > partOf(best, a) ? b : a));
      reveal(-1, columns.indexOf(home));
    };
    slider.oninput = salient.oninput = find(".add-top").onchange = draw;
    topicOrder.onchange = () => {
      draw();
      reveal(-1, columns.indexOf(selected.at(-1)));
    };
    termOrder.onchange = () => {
      draw();
      frame.scrollTop = 0;
    };
    find(".clear").onclick = () => {
      select([]);
      frame.focus({ preventScroll: true });
    };

    // A page break would part the circles from their labels, so the matrix is fitted to one sheet.
    addEventListener("beforeprint", () => {
      const { width, height } = find("svg").getBoundingClientRect();
      const fit = Math.min(1, SHEET.width / (width + 280), SHEET.height / (height + 180));
      styled(frame, { "--fit": Math.floor(256 * fit) / 256 }); // so that rows need no rounding
    });
    const takeColours = () =>
      styled(host, { "--paper": backgroundOf(host), "--ink": getComputedStyle(host).color });
    takeColours();
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", takeColours);
    styled(host, { "--row": `${ROW}px`, "--column": `${COLUMN}px` });
    Object.assign(slider, { max: data.order.length, value: data.shown });
    salient.max = data.salient.length;
    topicOrder.querySelector("[value=size]").disabled = !sized;
    if (!data.seriated) termOrder.options[0].text = "main topic";
    find(".left").textContent = sized ? "topic size" : "";
    find(".right").textContent = data.counted ? "term frequency" : "term weight";
    select([]);
  }

  for (const host of document.querySelectorAll(".clustergauge-termite")) {
    if (!host.shadowRoot) start(host);
  }
})();
