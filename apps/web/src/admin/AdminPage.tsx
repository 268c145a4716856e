import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { connectAdmin, type Admin } from 'roomkeep/client';
import { useAction, useAutofocus } from '../shell/hooks.js';
import { Page } from '../shell/Page.js';
import { isRefusal, Problem } from '../shell/refusals.js';
import { stored, useObserved } from '../shell/storage.js';
import { Field, Form } from '../ui/Form.js';
import { Dashboard } from './Dashboard.js';

/** The admin token, which is forgotten when the tab closes. */
const keptToken = stored('sessionStorage', 'roomkeep.admin', '');
const signOut = () => void (keptToken.value = '');
const adminWith = (token: string): Admin => connectAdmin(document.baseURI, token);

export default function AdminPage(): VNode {
  const token = useObserved(keptToken);
  const admin = useMemo(() => adminWith(token), [token]);
  const aside = token && (
    <button class="small" onClick={signOut}>
      Sign out
    </button>
  );
  return (
    <Page title="Operator" aside={aside}>
      {token ? <Dashboard admin={admin} onRefused={signOut} /> : <SignIn />}
    </Page>
  );
}

function SignIn(): VNode {
  const signing = useAction();
  async function signIn(token: string) {
    await adminWith(token).hosts();
    keptToken.value = token;
  }
  return (
    <section class="paper card" ref={useAutofocus()}>
      <h1>Operator</h1>
      <p class="soft">
        The admin token is <code>ROOMKEEP_ADMIN_TOKEN</code>, or else the one that the server made at its first start.
      </p>
      <Form onSubmit={(form) => signing.run(() => signIn(String(form.get('token'))))}>
        <Field label="Admin token">
          <input type="password" name="token" required autocomplete="current-password" />
        </Field>
        <Problem error={isRefusal(signing.error, 'unauthorized') ? 'That is not the admin token.' : signing.error} />
        <button class="primary">Sign in</button>
      </Form>
    </section>
  );
}
