import { mount, WithSession } from '../shared/app.js';
import { Action, Brand, LanguageSwitch } from '../shared/controls.js';
import { html } from '../shared/html.js';
import { icon } from '../shared/icons.js';
import { t } from '../shared/language.js';
import { Login } from '../shared/login.js';
import { avatar } from '../shared/pictures.js';
import { route, Router } from '../shared/router.js';
import { logOut, me } from '../shared/session.js';
import { Empty } from '../shared/states.js';
import { roleName } from '../shared/words.js';
import { DoctorPage } from './doctor.js';
import { BansPage } from './fairness/bans.js';
import { EventsPage } from './integrations/events.js';
import { KeysPage } from './integrations/keys.js';
import { WebhookPage } from './integrations/webhook.js';
import { WebhooksPage } from './integrations/webhooks.js';
import { LogPage } from './log.js';
import { RedeemPage } from './orders/redeem.js';
import { OrdersPage } from './orders/search.js';
import { StatementPage } from './orders/statement.js';
import { TimelinePage } from './orders/timeline.js';
import { OverviewPage } from './overview.js';
import { PeoplePage } from './people/list.js';
import { ModerationPage } from './people/moderation.js';
import { PipelinePage } from './pipeline.js';
import { EditVoucherPage, NewVoucherPage } from './sales/form.js';
import { VouchersPage } from './sales/list.js';
import { SalePage } from './sales/sale.js';
import { ShopFormPage } from './shop-form.js';
import { ShopsPage } from './shops.js';
import { StaffPage } from './staff.js';

const pages = {
  '/': OverviewPage,
  '/sales': VouchersPage,
  '/sales/new': NewVoucherPage,
  '/sales/:id': SalePage,
  '/sales/:id/edit': EditVoucherPage,
  '/bans': BansPage,
  '/orders': OrdersPage,
  '/orders/timeline': TimelinePage,
  '/redeem': RedeemPage,
  '/statement': StatementPage,
  '/shops': ShopsPage,
  '/shops/:id': ShopFormPage,
  '/log': LogPage,
  '/pipeline': PipelinePage,
  '/doctor': DoctorPage,
  '/staff': StaffPage,
  '/people': PeoplePage,
  '/moderation': ModerationPage,
  '/integrations': KeysPage,
  '/integrations/webhooks': WebhooksPage,
  '/integrations/webhooks/:id': WebhookPage,
  '/integrations/events': EventsPage,
};

/** @param {{role: Api.Role}} props */
function Menu({ role }) {
  const section = `/${route.use().path.split('/')[1]}`;
  /** @type {[path: string, icon: import('../shared/icons.js').IconName, text: string, adminOnly?: boolean][]} */
  const links = [
    ['/', 'chart', t('概览', 'Overview')],
    ['/sales', 'bolt', t('秒杀与券', 'Sales')],
    ['/orders', 'ticket', t('订单', 'Orders')],
    ['/redeem', 'scan', t('核销', 'Redeem')],
    ['/statement', 'book', t('对账单', 'Statement')],
    ['/shops', 'shop', t('店铺', 'Shops')],
    ['/bans', 'ban', t('封禁', 'Bans')],
    ['/people', 'person', t('用户', 'People'), true],
    ['/moderation', 'flag', t('内容审核', 'Moderation'), true],
    ['/integrations', 'plug', t('系统对接', 'Integrations'), true],
    ['/pipeline', 'flow', t('订单管道', 'Pipeline'), true],
    ['/doctor', 'pulse', t('系统体检', 'Doctor'), true],
    ['/staff', 'people', t('员工', 'Staff'), true],
    ['/log', 'list', t('操作日志', 'Staff log')],
  ];
  return html`<nav aria-label=${t('主导航', 'Main')}>
    ${links.filter(([, , , adminOnly]) => !adminOnly || role === 'admin')
      .map(([path, name, text]) => html`<a href="#${path}" aria-current=${path === section}>${icon(name)}${text}</a>`)}
  </nav>`;
}

function Content() {
  const user = me.use();
  if (!user) {
    return html`<${Login} roles=${['admin', 'merchant', 'cashier']} title=${t('商家后台', 'Console')}
      hint=${t('供管理员、商家和收银员使用。', 'For admins, merchants and cashiers.')} />`;
  }
  if (user.role === 'shopper') {
    return html`<${Empty} icon="person" title=${t('这个账号不是员工账号', 'This account is not staff')}
      hint=${t('请管理员在“员工”页添加你，或换一个账号。', 'Ask an admin to add you under Staff, or use another account.')} />`;
  }
  return user.role === 'cashier' ? html`<${RedeemPage} />` : html`<${Router} pages=${pages} />`;
}

function Layout() {
  const user = me.use();
  return html`
    <header class="side">
      <${Brand} suffix=${t('后台', 'Console')} />
      ${user && ['admin', 'merchant'].includes(user.role) && html`<${Menu} role=${user.role} />`}
      <div class="side-tools">
        ${user && html`<div class="line who">
          ${avatar(user.icon, user.nickName)}
          <div class="grow"><p class="clip">${user.nickName}</p><small>${user.role && roleName(user.role)}</small></div>
        </div>`}
        <a class="button quiet to-storefront" href="/">${icon('home')}${t('顾客端', 'Storefront')}</a>
        <${LanguageSwitch} />
        ${user && html`<${Action} class="button quiet" run=${logOut}>${icon('exit')}${t('退出', 'Log out')}<//>`}
      </div>
    </header>
    <main tabindex="-1"><${WithSession} content=${Content} /></main>`;
}

mount(Layout);
