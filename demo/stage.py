"""A page's result area, which every view hands its scenes to."""

import html
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import gradio as gr

from core import InputError, Model, Request
from core.request import Bounds
from demo.charts import Generation
from demo.controls import Controls
from demo.player import player_component
from demo.scene import Lane, Scene, player_data
from demo.served import MODEL_QUEUE, Served

Values = dict[Any, Any]  # by component


def alert(error: InputError) -> str:
    return f'<p role="alert">{html.escape(str(error))}</p>'


class Stage:
    def __init__(
        self, served: Served, everything: Mapping[str, Served], controls: Controls, *, write_ahead: bool
    ) -> None:
        self.served, self.model, self.everything, self.controls = served, served.model, everything, controls
        opening = self.written(Request()) if write_ahead else None
        self.message = gr.HTML(elem_id="message", js_on_load=None)
        self.player = player_component(player_data(opening, everything)) if opening else player_component()
        self.scene, self.latest = gr.State(opening), gr.State(opening and self._generation(opening))
        self.on(self.player.submit, self._follow_player, [self.scene])

    def written(self, request: Request) -> Scene:
        return Scene([Lane(self.served.name, each) for each in self.served.trace(request)])

    def showing(self, scene: Scene) -> Values:
        return {
            self.message: "",
            self.player: player_data(scene, self.everything),
            self.scene: scene,
            self.latest: self._generation(scene),
        }

    def on(
        self,
        listen: Callable[..., Any],
        act: Callable[..., Values],
        inputs: Iterable[Any] = (),
        outputs: Iterable[Any] = (),
    ) -> None:
        """`act` takes the form's values, the event and the page's address. An error changes only the message."""

        def respond(values: Values, event: gr.EventData, address: gr.Request) -> Values:
            try:
                return act(values, event=event, address=address)
            except InputError as error:
                return {self.message: alert(error)}

        listen(
            fn=respond,
            inputs={*self.controls.inputs, *inputs},
            outputs=[self.message, self.player, self.scene, self.latest, *outputs],
            trigger_mode="always_last",
            concurrency_id=MODEL_QUEUE,
            show_progress="minimal",
            show_progress_on=self.player,
            api_visibility="private",
        )

    def generate_on(self, listen: Callable[..., Any]) -> None:
        self.on(listen, lambda values, **_: self.showing(self.written(self.controls.request(values))))

    def with_attention(self, scene: Scene) -> Scene:
        lane = scene.lanes[scene.chosen]
        return scene._replace(attention=self.everything[lane.model].run(Model.attention, lane.trajectory))

    def _generation(self, scene: Scene) -> Generation:
        own = [lane.trajectory for lane in scene.lanes if lane.model == self.served.name]
        request = own[-1].origin.request if own and own[-1].origin else Request()
        tags = [tag for each in own for tag in each.sample.tags]
        return Generation([each.sample.text for each in own], tags, self.model.gamma(request))

    def _follow_player(self, values: Values, event: gr.EventData, **_: Any) -> Values:
        """The player asks for a lane's attention, or for a branch of it."""
        scene, asked = values[self.scene], event._data if isinstance(event._data, dict) else {}
        if scene is None:
            raise InputError("There is nothing to work on yet. Generate first.")
        Bounds(0, len(scene.lanes) - 1, whole=True).check("The text's number", asked.get("chosen"))
        lane = scene.lanes[asked["chosen"]]
        Bounds(0, lane.trajectory.schedule.steps, whole=True).check("The step", step := asked.get("frame"))
        if asked.get("action") == "attention":
            return self.showing(self.with_attention(scene._replace(chosen=asked["chosen"], frame=step)))
        if step == lane.trajectory.schedule.steps:
            raise InputError("This text is finished, so nothing could follow from a change. Step back first.")
        edit = {name: asked.get(name) for name in ("position", "word", "tag")}
        branch = self.everything[lane.model].run(Model.branch, lane.trajectory, step=step, **edit)
        lanes = [lane._replace(label="Original"), Lane(lane.model, branch, f"Branch after step {step}")]
        return self.showing(Scene(lanes, paired=True, chosen=1))
