import { Action } from '../../shared/controls.js';
import { html } from '../../shared/html.js';
import { t } from '../../shared/language.js';
import { numbered } from '../../shared/list.js';
import { useLoad } from '../../shared/load.js';
import { logOut, me } from '../../shared/session.js';
import { postGrid } from '../posts/card.js';
import { Awaited } from './awaited.js';
import { CheckIn } from './check-in.js';
import { fetchInfo, profile } from './parts.js';

export function MePage() {
  const user = /** @type {Api.Me} */ (me.value);
  const info = useLoad(() => fetchInfo(user.id), []);
  return html`<div class="stack">
    <div class="halves">
      ${profile(user, info.data ?? {}, html`
        <a class="button" href="#/me/settings">${t('编辑资料', 'Edit profile')}</a>
        ${user.role !== 'shopper' && html`<a class="button" href="/console">
          ${t('商家后台', 'Console')}
        </a>`}
        <${Action} class="button quiet" run=${logOut}>${t('退出登录', 'Log out')}<//>`)}
      <${CheckIn} />
    </div>
    <${Awaited} />
    <header class="row apart">
      <h2>${t('我的笔记', 'My posts')}</h2>
      <a class="link" href="#/posts/new">${t('写笔记', 'Write one')}</a>
    </header>
    ${postGrid([], numbered('/blog/of/me'), t('你还没有写过笔记', 'You have not posted yet'))}
  </div>`;
}
