from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path
from django.views.generic import TemplateView

from backend.accounts import views

urlpatterns = [
    path("", TemplateView.as_view(template_name="accounts/account.html"), name="account"),
    path("login/", LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("join/<str:secret>/", views.join, name="join"),
    path("reset/<str:secret>/", views.reset, name="reset"),
]
