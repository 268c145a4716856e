import type { ComponentChildren, VNode } from 'preact';

export function Form(props: { class?: string; onSubmit(data: FormData): void; children: ComponentChildren }): VNode {
  return (
    <form
      class={props.class ?? 'form'}
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit(new FormData(event.currentTarget, event.submitter));
      }}
    >
      {props.children}
    </form>
  );
}

export function Field(props: { label: string; hint?: string; children: ComponentChildren }): VNode {
  return (
    <label class="field">
      <span>
        {props.label} <small>{props.hint}</small>
      </span>
      {props.children}
    </label>
  );
}

export function Switch(props: { name: string; label: string; hint?: string; on?: boolean }): VNode {
  return (
    <label class="switch">
      <input type="checkbox" role="switch" name={props.name} value="1" defaultChecked={props.on} />
      <span>
        {props.label} <small>{props.hint}</small>
      </span>
    </label>
  );
}
