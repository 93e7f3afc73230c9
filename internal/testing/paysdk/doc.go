// Package paysdk has only tests. They check Snapup's signing, verifying and decrypting, and that of the stand-ins,
// against the npm packages alipay-sdk and wechatpay-axios-plugin, which `make test` installs here.
package paysdk
