// The inputs, the connections and the disk.

function showInputs({ inputs, time }, now) {
  show(byId("inputs"), table([["Input", "name"], ["Value", "figure"], ["Age", "figure"], ["State"]], inputs.map((input) => {
    const sound = ["fresh", "held", "arriving"].includes(input.state);
    return [
      input.name,
      input.value == null ? ABSENT : withUnit(number(input.value), input.unit),
      input.age_seconds == null ? ABSENT : duration(input.age_seconds + now - instantOf(time)),
      [
        toned(sound ? "note" : "tag warning", input.state),
        !sound && input.value != null && el("div", { class: "note" }, "rebuilt from the other inputs"),
        input.note && el("div", { class: "note" }, input.note),
      ],
    ];
  })));
}

function influxState(influx, now) {
  if (!influx) return "Not configured";
  return [
    influx.error ? toned("alarm", sentence(influx.error)) : influx.last_write ? `Last write ${duration(now - instantOf(influx.last_write))} ago` : "Nothing written yet",
    `; ${counted(influx.backlog, "point")} waiting`,
    influx.dead_letters > 0 && ["; ", toned("warning", `${counted(influx.dead_letters, "point")} refused`)],
    el("div", { class: "note" }, influx.url),
  ];
}

function showSystem({ broker, influxdb, disk, counters, started }, now) {
  const setAside = ["malformed", "late"].filter((kind) => counters[kind] > 0);
  show(byId("system"), table([[""], [""]], [
    ["Broker", [
      broker.connected ? "Connected" : toned("alarm", "Not connected", broker.error && `: ${broker.error}`),
      el("div", { class: "note" }, broker.url),
    ]],
    ["InfluxDB", influxState(influxdb, now)],
    ["Disk", [
      disk.error && el("div", { class: "alarm" }, sentence(disk.error)),
      `${bytes(disk.store_bytes)} stored`, disk.cap_bytes > 0 && ` of at most ${bytes(disk.cap_bytes)}`, `; ${bytes(disk.free_bytes)} free`,
    ]],
    ["Messages", [
      counters.messages.toLocaleString("en"), started && ` since ${dateTime(instantOf(started))}`,
      setAside.map((kind) => ["; ", toned("warning", `${counters[kind].toLocaleString("en")} ${kind}`)]),
    ]],
  ]));
}
